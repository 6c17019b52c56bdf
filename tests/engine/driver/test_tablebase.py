"""Set KEELBACK_TEST_ENDINGS to play more endings than the usual few."""

import itertools
import os
import shutil
from contextlib import closing

import chess
import pytest
from chess.engine import Cp

from keelback import Engine, Limits
from keelback.engine.driver.tablebase import Tablebases

from endings import four_man_endings, play_endings

ENDINGS = int(os.environ.get("KEELBACK_TEST_ENDINGS", "6"))
ROOK_ENDING = "8/8/8/4k3/8/8/8/R3K3 w - - 0 1"


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "syzygy"


def judge(folder, fen, is_out_of_time=lambda: False):
    board = chess.Board(fen)
    verdict = Tablebases(str(folder), pytest.fail).judge(
        board, list(board.legal_moves), is_out_of_time
    )
    assert board.fen() == fen
    return verdict and (verdict.results[verdict.ranks[0][0]], set(map(str, verdict.ranks[0])))


def test_won_endings_are_won_against_the_best_defence(folder):
    engine = Engine(hash_mb=1, syzygy_path=folder)
    # At this depth the search has no plan, so the progress has to come from the tables.
    games = play_endings(engine, folder, four_man_endings(folder), ENDINGS, Limits(depth=1))
    assert [board.root().fen() for _, board, won in games if not won] == []


def test_only_the_move_that_keeps_the_opposition_draws(folder):
    assert judge(folder, "4k3/8/8/4K3/4P3/8/8/8 b - - 0 1") == (0, {"e8e7"})
    assert judge(folder, "8/4k3/8/4K3/4P3/8/8/8 b - - 0 1")[0] == -1


def test_the_loser_keeps_only_moves_that_reach_the_fifty_move_rule(folder):
    assert judge(folder, "8/8/8/R3k3/8/8/8/4K3 b - - 10 90")[0] == -1
    assert judge(folder, "8/8/8/R3k3/8/8/8/4K3 b - - 80 90")[0] == 0


@pytest.mark.parametrize("lines", [4, 99])
def test_more_lines_go_on_to_worse_results(folder, lines):
    board = chess.Board("2k5/8/1K1P4/8/8/8/8/8 w - - 0 1")
    result = Engine(hash_mb=1, syzygy_path=folder).search(board, Limits(depth=8), multipv=lines)
    count = min(lines, board.legal_moves.count())
    assert result.move.uci() == "b6c6"
    assert [line.wdl.relative.wins for line in result.lines] == [1000] + [0] * (count - 1)
    assert [line.score.relative for line in result.lines[1:]] == [Cp(0)] * (count - 1)


def test_positions_outside_the_tables_are_left_to_the_search(folder):
    assert judge(folder, chess.STARTING_FEN) is None
    assert judge(folder, "8/8/8/4k3/8/8/8/R3K3 w Q - 0 1") is None
    assert judge(folder, ROOK_ENDING, is_out_of_time=lambda: True) is None


def test_results_alone_still_keep_the_win(folder, tmp_path):
    shutil.copy(folder / "KRvK.rtbw", tmp_path)
    result, moves = judge(tmp_path, "8/8/8/8/8/2k5/1R6/7K w - - 0 1")
    assert result == 1
    assert "b2b8" in moves
    assert not moves & {"h1g1", "b2b3", "b2c2"}


@pytest.mark.parametrize("suffix", ["rtbw", "rtbz"])
@pytest.mark.parametrize(
    "damage",
    [lambda data: data[:100], lambda data: data[::-1], lambda data: data[:6] + b"\xf4" + data[7:]],
)
def test_a_damaged_table_is_reported_once(folder, tmp_path, caplog, suffix, damage):
    for table in folder.glob("KRvK.*"):
        shutil.copyfile(table, tmp_path / table.name)
    table = tmp_path / f"KRvK.{suffix}"
    table.write_bytes(damage(table.read_bytes()))
    engine = Engine(hash_mb=1, syzygy_path=tmp_path)
    for _ in range(2):
        result = engine.search(chess.Board(ROOK_ENDING), Limits(depth=3))
        assert result.score.relative > Cp(0)
    [complaint] = caplog.messages
    assert "KRvK is damaged" in complaint


@pytest.mark.parametrize("name", ["KRvK.rtbw", "KRvK.rtbz", "KPvK.rtbw"])
def test_no_wrong_byte_in_a_header_hangs_a_probe(folder, tmp_path, name):
    for table in folder.glob("K?vK.*"):
        shutil.copyfile(table, tmp_path / table.name)
    board = chess.Board(f"8/8/8/4k3/8/8/{name[1]}7/4K3 w - - 0 1")
    whole, complaints = (folder / name).read_bytes(), []
    for place, byte in itertools.product(range(4, 24), [0x00, 0x55, 0xF4]):
        (tmp_path / name).write_bytes(whole[:place] + bytes([byte]) + whole[place + 1 :])
        with closing(Tablebases(str(tmp_path), complaints.append)) as tables:
            tables.judge(board, list(board.legal_moves)[:2], lambda: False)
    assert any("wrong men" in complaint for complaint in complaints)
