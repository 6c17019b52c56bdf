"""Start positions and opening names."""

import random
from itertools import islice

import chess
import pytest

from keelback import Engine, KeelbackError
from keelback.formats.positions import parse_position
from keelback.openings.level_lines import LINES, PLIES, level_lines
from keelback.openings.names import load_names
from keelback.openings.starts import Starts

FENS = [f"4k3/8/8/8/8/8/{file}P{7 - file}/4K3 w - - 0 1" for file in range(1, 7)]


def starts_in(folder, text, **options):
    (folder / "starts").write_text(text, encoding="utf-8")
    return Starts(folder / "starts", **options)


def fens(starts, count):
    return [start.board().fen() for start in islice(starts, count)]


def after(moves):
    board = chess.Board()
    for san in moves.split():
        board.push_san(san)
    return board


def test_the_seed_fixes_the_order_and_all_are_used_before_any_repeats(tmp_path, capsys):
    order = fens(starts_in(tmp_path, "\n".join(FENS)), 12)
    assert sorted(order[:6]) == sorted(FENS)
    assert order[6:] == order[:6]
    assert "All 6 openings are used" in capsys.readouterr().err
    assert fens(starts_in(tmp_path, "\n".join(FENS)), 12) == order
    assert fens(starts_in(tmp_path, "\n".join(FENS), seed=2), 12) != order


def test_bad_lines_are_reported_by_number_and_the_rest_used(tmp_path, capsys):
    lines = ["Endings", "", f'"{FENS[0]}"', "# note", "oops", "8/8/8/8/8/8/8/K7 w - -"]
    lines += ["k7/8/8/8/8/8/8/K7 w - -", FENS[1].replace(" w", "\tW") + ' ;id "x";']
    assert set(fens(starts_in(tmp_path, "\n".join(lines)), 3)) == set(FENS[:2])
    reports = sorted(line.split("skipped ")[-1] for line in capsys.readouterr().err.splitlines())
    assert [report[:36] for report in reports[1:]] == [
        "line 5: expected FEN or EPD (eight r",
        "line 6: illegal position: Black has ",
        "line 7: the game is already over",
    ]


@pytest.mark.parametrize("text", ["", "Dear diary", "1. f3 e5 2. g4 Qh4#"])
def test_a_file_with_nothing_usable_is_an_error(tmp_path, text):
    with pytest.raises(KeelbackError, match="no usable start positions"):
        starts_in(tmp_path, text)


def test_lines_are_cut_and_castling_is_respelled_for_chess960(tmp_path):
    line = "1. e4 e5 2. Nf3 Nc6 3. Bc4 Bc5 4. O-O Nf6"
    for chess960, castling in ((False, "e1g1"), (True, "e1h1")):
        (start,) = islice(starts_in(tmp_path, line, plies=7, chess960=chess960), 1)
        assert start.board().peek().uci() == castling
        assert start.board().king(chess.WHITE) == chess.G1


def test_castling_rights_that_a_position_cannot_have_are_dropped():
    board, _ = parse_position("4k3/8/8/8/8/8/8/4K2R w KQkq e6")
    assert (board.fen(), board.chess960) == ("4k3/8/8/8/8/8/8/4K2R w K - 0 1", False)
    assert board.is_valid()
    assert parse_position("rk5r/8/8/8/8/8/8/RK5R w HAha -")[0].chess960


def test_every_public_file_gives_starts_or_a_cause(shared_data):
    refusals = {}
    files = [path for path in shared_data.rglob("*.*") if "vK" not in path.name]
    for path in [*files, shared_data / "syzygy" / "KQvK.rtbw"]:
        try:
            assert all(any(start.board().legal_moves) for start in islice(Starts(path), 3))
        except KeelbackError as refusal:
            refusals[path.name] = str(refusal)
    assert "add --chess960" in refusals.pop("chess960.epd")
    assert "Antichess" in refusals.pop("antichess-programfox.pgn")
    assert "null move" in refusals.pop("anastasian-lewis.pgn")
    assert "--opening-plies" in refusals.pop("molinari-bordais-1979.pgn")
    assert "add --chess960" in refusals.pop("cutechess-fischerrandom.pgn")
    assert "no move for the starting position" in refusals.pop("lasker-trap.bin")
    assert "not text" in refusals.pop("KQvK.rtbw")
    assert [name for name in refusals if not name.endswith((".tsv", ".md"))] == []


def test_walks_through_a_book_differ(shared_data):
    starts = list(islice(Starts(shared_data / "polyglot" / "performance.bin", plies=6), 20))
    assert len({start.board().epd() for start in starts}) == 20
    assert max(len(start.moves) for start in starts) == 6


def test_the_built_in_starts_are_distinct_and_named(capsys):
    boards = [start.board() for start in islice(Starts(), LINES)]
    assert len({board.epd() for board in boards}) == LINES
    assert all(board.ply() == PLIES and load_names().of_game(board) for board in boards)
    assert not capsys.readouterr().err


def test_the_generator_of_the_built_in_starts_is_repeatable():
    first, second = (list(islice(level_lines(Engine(), random.Random(1)), 2)) for _ in range(2))
    assert first == second
    assert [len(moves) for moves in first] == [PLIES] * 2


def test_a_game_is_named_by_its_last_named_position_however_reached():
    names = load_names()
    assert not names.problems
    assert str(names.of_game(after("c4 e6 Nc3 Nf6 d4 Bb4 a3"))) == "E20 Nimzo-Indian"
    assert names.of_position(after("c4 e6 Nc3 Nf6 d4 Bb4 a3")) is None
    assert names.of_game(after("h4")) is None


def test_the_built_in_codes_agree_with_the_public_table(shared_data):
    public = load_names(shared_data / "openings" / "names")
    assert not public.problems
    differing = []
    for opening in load_names().openings:
        board = chess.Board()
        for move in opening.moves:
            board.push(move)
        if public.of_game(board).eco != opening.eco:
            differing.append(opening.name)
    assert differing == ["Pirc Defence"]  # which that table files under B00 until 3. Nc3


@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_a_table_from_a_spreadsheet_reads(tmp_path, separator):
    rows = [["My names"], ["PGN", "Name", "ECO"], ["1. h4", '"Kádas, or; not"', "a00"], [""] * 3]
    rows.append(["1. h5", "Wrong", "A00"])
    (tmp_path / "names").write_text("\r\n".join(map(separator.join, rows)), "latin-1", newline="")
    names = load_names(tmp_path / "names")
    assert str(names.of_game(after("h4 e5"))) == "A00 Kádas, or; not"
    assert [problem.split(": ", 1)[1] for problem in names.problems] == [
        "line 5: illegal move 1. h5"
    ]
