"""Building Polyglot books, and playing from them."""

import argparse
import random
import subprocess
from collections import Counter

import chess
import chess.pgn
import chess.polyglot
import pytest

from keelback import KeelbackError
from keelback.openings import book_builder, book_command
from keelback.openings.book import Book

from support.commands import run_keelback

GAMES = [
    ("1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O Nf6", "1-0"),
    ("1. e4 d5 2. exd5 Qd6 3. a4 Be6 4. dxe6 Nc6 5. exf7+ Kd7 6. fxg8=N", "1/2-1/2"),
    ("1. d4 d5 2. Nc3 Nc6 3. Bf4 Bf5 4. Qd2 Qd7 5. O-O-O O-O-O", "1/2-1/2"),
    ("1. f3 e5 2. g4 Qh4#", "0-1"),
]


def build(folder, *flags, games=GAMES):
    pgn = "".join(f'[Event "?"]\n[Result "{end}"]\n\n{moves} {end}\n\n' for moves, end in games)
    (folder / "games.pgn").write_text(pgn)
    parser = argparse.ArgumentParser()
    book_command.add_arguments(parser)
    words = ["build", folder / "games.pgn", folder / "book.bin", *flags]
    book_command.run(parser.parse_args(map(str, words)))
    return folder / "book.bin"


def entries(path):
    with chess.polyglot.open_reader(path) as reader:
        return [(entry.key, entry.raw_move, entry.weight) for entry in reader]


def test_python_chess_finds_the_moves_weighted_by_result(tmp_path):
    with chess.polyglot.open_reader(build(tmp_path)) as reader:
        board = chess.Board()
        first_moves = [(entry.move.uci(), entry.weight) for entry in reader.find_all(board)]
        assert first_moves == [("e2e4", 3), ("d2d4", 1)]
        for san in [word for word in GAMES[1][0].split() if not word.endswith(".")]:
            assert board.parse_san(san) in [entry.move for entry in reader.find_all(board)]
            board.push_san(san)


def test_polyglot_builds_the_same_book_and_reads_ours(tmp_path, installed, monkeypatch):
    monkeypatch.setattr(book_builder, "BATCH_MOVES", 5)
    ours = build(tmp_path, games=GAMES * 3)
    for command in (
        "make-book -pgn games.pgn -bin theirs.bin -min-game 1",
        "info-book -bin book.bin",
    ):
        done = subprocess.run(
            [installed("polyglot"), *command.split()], cwd=tmp_path, capture_output=True, check=True
        )
    assert sorted(entries(ours)) == sorted(entries(tmp_path / "theirs.bin"))
    assert b"Lines for white : 3" in b" ".join(done.stdout.split())


def test_large_weights_keep_their_proportions(tmp_path, monkeypatch):
    monkeypatch.setattr(book_builder, "MAX_WEIGHT", 10)
    games = [("1. e4", "1-0")] * 50 + [("1. d4", "1-0")] * 25 + [("1. c4", "*")]
    assert [weight for *_, weight in entries(build(tmp_path, games=games))] == [10, 5, 1]


def test_plies_and_min_games_trim_the_book(tmp_path):
    assert len(entries(build(tmp_path, "--plies", 1))) == 2
    assert len(entries(build(tmp_path, "--min-games", 2, "--overwrite"))) == 1


def test_bad_games_are_reported_and_nothing_is_overwritten(tmp_path, capsys):
    book = build(tmp_path, games=[*GAMES, ("1. e5", "1-0")]).read_bytes()
    assert "skipped game 5 (line 21): illegal move 1. e5" in capsys.readouterr().err
    for flags, games, complaint in [
        ([], GAMES, "already exists"),
        (["--overwrite"], [("1. e5", "1-0")], "no usable games"),
        (["--overwrite"], [], "does not look like PGN"),
        (["--overwrite", "--min-games", 9], GAMES, "would be empty"),
    ]:
        with pytest.raises(KeelbackError, match=complaint):
            build(tmp_path, *flags, games=games)
    assert (tmp_path / "book.bin").read_bytes() == book


def test_moves_are_chosen_by_weight_or_best(tmp_path):
    book, rng = Book(build(tmp_path)), random.Random(1)
    choices = Counter(book.choose(chess.Board(), rng=rng).uci() for _ in range(400))
    assert 270 < choices["e2e4"] == 400 - choices["d2d4"] < 330
    assert book.choose(chess.Board(), best=True).uci() == "e2e4"
    assert book.choose(chess.Board("k7/8/8/8/8/8/8/K6R w - - 0 1")) is None


@pytest.mark.parametrize("chess960", [False, True])
def test_the_built_in_book_is_varied_and_legal(chess960):
    rng, lines = random.Random(1), set()
    for _ in range(60):
        board = chess.Board(chess960=chess960)
        while move := Book().choose(board, rng=rng):
            assert move in list(board.legal_moves)
            board.push(move)
        lines.add(tuple(board.move_stack))
    assert len(lines) > 20


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (None, "cannot read the book"),
        (b"", "is empty"),
        (b"x" * 17, "cut short"),
        (bytes(160), "holds no moves"),
        (random.Random(1).randbytes(160), "out of order"),
    ],
    ids=["missing", "empty", "cut", "zeros", "noise"],
)
def test_a_damaged_book_is_refused(tmp_path, content, complaint):
    if content is not None:
        (tmp_path / "book.bin").write_bytes(content)
    with pytest.raises(KeelbackError, match=complaint):
        Book(tmp_path / "book.bin")


def test_a_repertoire_has_its_variations_but_not_its_bad_moves(tmp_path):
    games = [("1. e4 e5 (1... c5 2. Nf3 (2. Qh5?? Nf6 3. Qd1)) (1... f6? 2. d4) 2. Nc3", "*")]
    with chess.polyglot.open_reader(
        build(tmp_path, "--variations", "--colour", "White", games=games)
    ) as reader:
        moves = sorted(entry.move.uci() for entry in reader)
    assert moves == ["b1c3", "d2d4", "e2e4", "g1f3", "h5d1"]


@pytest.mark.parametrize(
    ("flags", "moves"), [([], ["d7d5", "e2e4"]), (["--colour", "black"], ["d7d5"])]
)
def test_one_player_s_moves(tmp_path, flags, moves):
    games = '[White "Tal, M"]\n1. e4 e5 *\n[Black "TAL"]\n1. d4 d5 *\n[White "Other"]\n1. c4 *'
    (tmp_path / "in.pgn").write_text(games)
    run_keelback("book", "build", "in.pgn", "book.bin", "--player", "tal", *flags, cwd=tmp_path)
    with chess.polyglot.open_reader(tmp_path / "book.bin") as reader:
        assert sorted(entry.move.uci() for entry in reader) == moves


def test_show_lists_a_position_s_moves(tmp_path):
    def show(*position):
        return run_keelback("book", "show", book, *position).stdout.split()[3:]

    book = build(tmp_path)
    assert show() == ["1.", "e4", "3", "75.0%", "1.", "d4", "1", "25.0%"]
    after_d4 = "rnbqkbnr/pppppppp/8/8/3P4/8/PPP1PPPP/RNBQKBNR b KQkq - 0 1"
    assert show("1. d4") == show(after_d4) == ["1...", "d5", "1", "100.0%"]
    assert show("a2a3") == ["no", "move", "here."]
