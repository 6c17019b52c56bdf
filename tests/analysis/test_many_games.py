"""`keelback analyse` on many games: choosing them, and the report."""

import csv
import json

import chess
import pytest

from support.commands import DATA

FORMULA = "=cmd|' /C calc'!A0"
BLITZ = f"""[White "Ann Lee"]
[Black "{FORMULA}"]
[Result "0-1"]

1. f3 {{ [%clk 0:03:00] }} e5 {{ [%clk 0:03:00] }} 2. g4 {{ [%clk 0:00:05] }} Qh4# 0-1

[White "Bob \\"B;B\\""]
[Black "Ann Lee"]
[Result "1-0"]

1. e4 e5 2. Bc4 Nc6 3. Qh5 Nf6 4. Qxf7# 1-0
"""
CLUB = '[White "Cy"]\n[Black "Di"]\n[Result "1/2-1/2"]\n\n1. d4 d5 2. c4 c6 1/2-1/2\n'


@pytest.fixture
def report(analyse, tmp_path):
    (tmp_path / "blitz.pgn").write_text(BLITZ)
    (tmp_path / "club.pgn").write_text(CLUB)

    def run(*words):
        analyse("blitz.pgn", "club.pgn", "--json", "out.json", "--overwrite", *words)
        return json.loads((tmp_path / "out.json").read_text())

    return run


@pytest.mark.parametrize(
    ("words", "numbers"),
    [
        ([], [1, 2, 3]),
        (["--games", "1,3-"], [1, 3]),
        (["--player", "ann"], [1, 2]),
        (["--player", "ann", "--games", "2-3"], [2]),
    ],
)
def test_games_are_numbered_through_the_files(report, words, numbers):
    assert [game["number"] for game in report(*words)["games"]] == numbers


def test_any_number_of_cores_gives_the_same_review(report):
    assert report("--concurrency", 1) == report("--concurrency", 3)


def test_a_players_report_has_only_their_results_and_errors(report):
    rows = {(row["group"], row["name"]): row for row in report("--player", "Ann")["report"]}
    ann = rows["player", "Ann Lee"]
    assert [ann[key] for key in ("games", "wins", "losses", "moves")] == [2, 0, 2, 5]
    assert rows["time left", "under 10 seconds"]["blunders"] == 1
    assert rows["time left", "2 to 10 minutes"]["moves"] == 1
    assert rows["phase", "opening"]["blunders"] == ann["blunders"] == 2
    assert [name for group, name in rows if group == "player"] == ["Ann Lee"]


def test_a_name_is_no_formula_in_a_spreadsheet(report, tmp_path):
    records = report("--csv", "out.csv")["report"]
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = list(csv.DictReader(file))
    assert [row["moves"] for row in rows] == [str(record["moves"]) for record in records]
    assert {f"'{FORMULA}", 'Bob "B;B"'} <= {row["name"] for row in rows}


def test_errors_become_puzzles_that_python_chess_reads(report, tmp_path):
    report("--puzzles", "out.epd", "--player", "Ann")
    puzzles = [
        chess.Board.from_epd(line) for line in (tmp_path / "out.epd").read_text().splitlines()
    ]
    board, operations = puzzles[-1]
    assert (operations["id"], operations["am"]) == ("game 2, 3... Nf6??", [board.parse_san("Nf6")])
    assert operations["c0"] == "Bob 'B,B' vs Ann Lee, 1-0"
    for move in operations["bm"]:
        after = board.copy()
        after.push(move)
        assert not any(after.san(reply).endswith("#") for reply in after.legal_moves)


def test_the_public_list_names_the_opening(report, shared_data):
    games = report("--names", shared_data / "openings" / "names")["games"]
    assert games[0]["opening"] == "Barnes Opening: Fool's Mate"


def test_a_network_of_ones_own(report):
    own = report("--eval-file", DATA / "format-1.nnue")
    assert own["games"][2]["moves"] != report()["games"][2]["moves"]
