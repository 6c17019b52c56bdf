import chess
import chess.pgn
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import KeelbackError
from keelback.formats.pgn import parse_game, read_games, split_games

from support.matches import read_pgn

ITALIAN = "e2e4 e7e5 g1f3 b8c6 f1c4 f8c5 e1g1"
MOVES = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O"
GAME = f'[Event "A"]\n[Result "1/2-1/2"]\n\n{MOVES} 1/2-1/2\n'


def parse(text, **options):
    return [parse_game(game, **options) for game in split_games(text.split("\n"))]


def main_line(game):
    return " ".join(move.uci() for move in game.mainline_moves())


@pytest.mark.parametrize(
    "text",
    [
        f"{GAME}\n{GAME}",
        GAME.replace("\n\n", "\n") * 2,
        GAME.replace("\n", " ").replace("  ", " ") + "\n" + GAME,
        f"My games of 2024\n=====\n\n{GAME}\nand a second one:\n{GAME}\nThe end",
        (GAME * 2).replace("\n", "\n\n\n").replace("3. ", "\n\n3. "),
        (GAME * 2).replace("\n", " \n\t"),
        (GAME * 2).replace("Nf3", "♘f3").replace("O-O", "o-o").replace("1/2-1/2", "½\u2013½"),
        (GAME * 2).replace("O-O", "0-0!? $14 +=").replace("Result", "RESULT").replace(". ", "."),
        (GAME * 2).replace("e5", 'e5 {Sf3\n\n[Site "x"]\n1. d4 1-0\n} ; Lb5 {\n(\n1... c5)'),
        f"{MOVES} 1/2-1/2\n{MOVES} 1/2-1/2",
    ],
)
def test_untidy_files_read_like_clean_ones(text):
    games = parse(text)
    assert [(main_line(game), game.headers["Result"]) for game in games] == [
        (ITALIAN, "1/2-1/2")
    ] * 2


def test_bare_lines_are_one_game_each():
    assert [main_line(game) for game in parse("Lines\n1. e4\ne5\n1.d4")] == ["e2e4 e7e5", "d2d4"]


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("1. e4 e5 2. Ke3", "illegal move 2. Ke3"),
        ("1. e4 e5 (1... Ke7)", "illegal move 1... Ke7"),
        ("1. Nf3 a6 2. d4 a5 3. Nd2", "ambiguous move 3. Nd2"),
        ("1. e4 e5 2. Sf3", "cannot read the move Sf3"),
        ("1. e4 e5 2.nf3", "cannot read the move nf3"),
        ("1. e4 e9", "cannot read the move e9"),
        ("1. e4 -- 2. d4", "null move"),
        ("1. e4 {oops", "never closed"),
        ('[Variant "Atomic"]\n1. e4', "a game of Atomic"),
        ('[fen "8/8/8/8/8/8/8/K7 w - - 0 1"]\n1. Ka2', "Black has no king"),
        ('[FEN "8/8"]\n1. e4', "FEN tag is wrong"),
        ('[FEN "8/8\n1. e4', "cannot read the tag"),
    ],
)
def test_a_bad_game_has_its_cause_and_spares_its_neighbours(tmp_path, text, complaint):
    (tmp_path / "games.pgn").write_text(f"{GAME}\n{text}\n\n{GAME}")
    before, bad, after = read_games(tmp_path / "games.pgn")
    assert (bad.place, bad.game) == ("game 2 (line 6)", None)
    assert complaint in bad.problem
    assert main_line(before.game) == main_line(after.game) == ITALIAN


def test_only_the_part_that_is_wanted_must_be_legal():
    (game,) = parse("1. e4 (1. Ke2) e5 2. Ke3 1-0", variations=False, plies=2)
    assert (main_line(game), game.headers["Result"]) == ("e2e4 e7e5", "1-0")


@settings(max_examples=25)
@given(st.randoms(use_true_random=True), st.integers(0, 959))
def test_whatever_python_chess_writes_reads_back(rng, start):
    game = chess.pgn.Game.from_board(chess.Board.from_chess960_pos(start))
    nodes = [game]
    for _ in range(60):
        node = rng.choice(nodes[-3:])
        if moves := list(node.board().legal_moves):
            comment = rng.choice(["", "1. e4 ( ; *", "[%clk 0:01:00]"])
            nodes.append(node.add_variation(rng.choice(moves), comment=comment))
    text = game.accept(chess.pgn.StringExporter(columns=40))
    assert [str(read) for read in parse(f"{text}\n\n{text}")] == [str(game)] * 2


@given(
    st.lists(st.sampled_from([*'{}();"\n*', "1.", " e4", " e5", "--", "[FEN ", '[A "b"]', "$1"]))
)
def test_any_jumble_is_a_game_or_a_refusal(pieces):
    for text in split_games("".join(pieces).split("\n")):
        try:
            assert parse_game(text).end().board().is_valid()
        except KeelbackError as refusal:
            assert str(refusal)


def test_real_files_read_as_python_chess_reads_them(shared_data):
    refusals = {"antichess-programfox": "Antichess", "anastasian-lewis": "null move 41... Z0"}
    for path in (shared_data / "pgn").glob("*.pgn"):
        entries = list(read_games(path))
        if path.stem in refusals:
            assert all(refusals[path.stem] in entry.problem for entry in entries)
        else:
            assert [str(entry.game) for entry in entries] == [str(game) for game in read_pgn(path)]
