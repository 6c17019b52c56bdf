import chess
import pytest

from keelback import KeelbackError
from keelback.bench.suite.puzzles import parse_puzzle
from keelback.formats.pasted import looks_like_a_position, parse_pasted
from keelback.formats.positions import parse_position
from keelback.openings.starts import Starts

SICILIAN = "rnbqkbnr/pp1ppppp/8/2p5/4P3/8/PPPP1PPP/RNBQKBNR w KQkq - 0 2"
LATE = "7k/8/5K2/8/8/8/P7/1R6 w - - bm a3 a4; hmvc 99; fmvn 80;"


def starts(tmp_path, text, count, **options):
    (tmp_path / "openings").write_text(text, "utf-8")
    found = iter(Starts(tmp_path / "openings", **options))
    return [next(found) for _ in range(count)]


def test_an_epd_s_counters_count(tmp_path):
    expected = chess.Board.from_epd(LATE)[0].fen()
    assert expected.endswith(" 99 80")
    assert parse_puzzle(1, LATE).board.fen() == starts(tmp_path, LATE, 1)[0].fen == expected
    with pytest.raises(KeelbackError, match="hmvc needs a number"):
        parse_position(LATE.replace("99", "many"))


def test_an_operation_given_twice_is_not_lost():
    assert len(parse_puzzle(1, f"{SICILIAN} bm Nf3; bm d4!;").best) == 2


@pytest.mark.parametrize(
    "line",
    [
        f"{SICILIAN} moves g1f3 d7d6",
        f"position fen {SICILIAN} moves g1f3 d7d6",
        f"{SICILIAN} g1f3 d7d6",
        f"{SICILIAN}; 2. Nf3 d6",
        "startpos moves e2e4 c7c5 g1f3 d7d6",
    ],
)
def test_moves_after_a_position_are_played(tmp_path, line):
    (start,) = starts(tmp_path, line, 1)
    assert [move.uci() for move in start.moves][-2:] == ["g1f3", "d7d6"]
    assert len(starts(tmp_path, line, 1, plies=1)[0].moves) == 1
    with pytest.raises(KeelbackError, match="illegal move"):
        parse_position(line.replace("d6", "d3"))


@pytest.mark.parametrize("text", ["e2e4 c7c5\nd2d4 d7d5", "e4 c5\nd4 d5", "e2e4\nc7c5\nd4\nd5"])
def test_each_line_of_bare_moves_is_an_opening(tmp_path, text):
    lines = {" ".join(map(str, start.moves)) for start in starts(tmp_path, text, 2)}
    assert lines == {"e2e4 c7c5", "d2d4 d7d5"}


def test_a_line_that_is_no_opening_is_named(tmp_path, capsys):
    starts(tmp_path, "Mine\n1. e4 *\nSf3 d5\n1. d4 *", 1)
    assert capsys.readouterr().err.endswith(": line 3 is in no game: Sf3 d5\n")


@pytest.mark.parametrize(
    "text",
    [
        f"FEN: {SICILIAN}",
        f'[FEN "{SICILIAN}"]',
        f"[FEN {SICILIAN}]",
        f'"{SICILIAN}"',
        f"position fen {SICILIAN}",
        "https://lichess.org/analysis/" + SICILIAN.replace(" ", "_") + "?color=white",
        "lichess.org/analysis/standard/" + SICILIAN.replace(" ", "%20"),
        "https://www.chess.com/analysis?fen=" + SICILIAN.replace(" ", "+").replace("/", "%2F"),
        "https://lichess.org/analysis/pgn/e4_c5",
        *(" ".join(SICILIAN.split()[:fields]) for fields in (1, 2, 3)),
    ],
)
def test_a_position_as_it_is_pasted(text):
    warnings = []
    assert looks_like_a_position(text)
    assert parse_pasted(text, warnings.append).epd() == chess.Board(SICILIAN).epd()
    assert len(warnings) == SICILIAN.startswith(text)


def test_an_address_with_no_position_is_explained():
    with pytest.raises(KeelbackError, match="save the game as PGN"):
        parse_pasted("https://lichess.org/abcd1234", pytest.fail)


@pytest.mark.parametrize(
    ("encoding", "line_end"),
    [("utf-8-sig", "\r\n"), ("utf-16", "\r\n\r\n"), ("latin-1", "\r"), ("utf-8", " \n\n")],
)
@pytest.mark.parametrize(
    "text",
    [
        f'{LATE} id "Réti";\n{SICILIAN} bm d4;',
        f"{SICILIAN} moves g1f3\n{chess.STARTING_FEN}",
        '[White "Réti"]\n\n1. Nf3 {très\nbien} d5 *\n\n[White "B"]\n1. e4 *',
        "e2e4 c7c5\nd2d4 d7d5",
    ],
    ids=["EPD", "FEN", "PGN", "lines"],
)
def test_each_format_reads_alike_however_it_was_saved(tmp_path, text, encoding, line_end):
    (tmp_path / "saved").write_bytes(f"My list\n{text}\n".replace("\n", line_end).encode(encoding))
    saved = iter(Starts(tmp_path / "saved", in_order=True))
    assert [next(saved), next(saved)] == starts(tmp_path, text, 2, in_order=True)
