"""The compiled probe. Set KEELBACK_TEST_PROBES to compare more positions with python-chess."""

import itertools
import os
import random

import chess
import chess.syzygy
import pytest
from chess.engine import Cp

from keelback import Engine, Limits
from keelback.engine.compiled.bridge import position_of
from keelback.engine.compiled.syzygy_file import TableFile, shelve
from keelback.engine.core.syzygy.probe import Prober, probe_tables
from keelback.engine.core.syzygy.shelf import LOSS, UNKNOWN

PROBES = int(os.environ.get("KEELBACK_TEST_PROBES", "4000"))
DRAWN_BY_A_TRADE = "8/8/4k3/3r4/8/3RP3/4K3/8 w - - 0 1"
WON_BY_A_TRADE = "7k/8/8/3r4/8/3R4/1P6/1K6 w - - 0 1"


@pytest.fixture(scope="module")
def folder(shared_data):
    return shared_data / "syzygy"


def prober_for(paths):
    prober = Prober()
    prober.shelf = shelve(map(TableFile, paths))
    return prober


def random_board(material, rng):
    """Often crowded onto a diagonal or two ranks, where numbering and en passant are hardest."""
    white, black = material.split("v")
    while True:
        board, men = chess.Board(None), white + black.lower()
        squares = rng.choice([chess.SQUARES, chess.SQUARES, [*range(0, 64, 9), 2], range(24, 40)])
        for square, symbol in zip(rng.sample(squares, len(men)), men, strict=True):
            board.set_piece_at(square, chess.Piece.from_symbol(symbol))
        board.turn = rng.choice(chess.COLORS)
        if passed := board.pawns & board.occupied_co[not board.turn] & 0xFFFF << 24:
            board.ep_square = chess.lsb(passed) + (8 if board.turn else -8)
        if not board.is_valid():
            board.ep_square = None
        if board.is_valid():
            return board.mirror() if rng.random() < 0.5 else board


def test_it_equals_python_chess_on_every_table(folder):
    paths, rng = sorted(folder.glob("*.rtbw")), random.Random(1)
    prober = prober_for(paths)
    with chess.syzygy.open_tablebase(str(folder)) as tables:
        for path in itertools.islice(itertools.cycle(paths), PROBES):
            board = random_board(path.stem, rng)
            assert probe_tables(prober, position_of(board)) == tables.probe_wdl(board), board.fen()


@pytest.mark.parametrize("name", ["KRvKN", "KPvKP", "KBBvK"])
def test_no_damage_crashes_or_hangs_it(folder, tmp_path, name):
    whole, rng = (folder / f"{name}.rtbw").read_bytes(), random.Random(1)
    positions = [position_of(random_board(name, rng)) for _ in range(60)]
    smaller, refused, results = list(map(TableFile, folder.glob("K?vK.rtbw"))), 0, set()
    for attempt in range(150):
        data = bytearray(whole)
        reach = rng.choice([60, 2000, len(data)])
        for _ in range(1 + reach // 100):
            data[rng.randrange(4, reach)] = rng.choice([0, 255, rng.randrange(256)])
        (path := tmp_path / str(attempt) / f"{name}.rtbw").parent.mkdir()
        path.write_bytes(data)
        prober = Prober()
        try:
            prober.shelf = shelve([*smaller, TableFile(path)])
        except ValueError:
            refused += 1
        else:
            results.update(probe_tables(prober, position) for position in positions)
    assert 0 < refused < 150
    assert UNKNOWN in results
    assert results <= set(range(LOSS, UNKNOWN + 1))


def test_the_search_sees_into_the_tables(folder):
    engine = Engine(hash_mb=1, syzygy_path=folder)
    won, drawn = (
        engine.search(fen, Limits(depth=16)) for fen in (WON_BY_A_TRADE, DRAWN_BY_A_TRADE)
    )
    assert (won.move.uci(), won.score.relative >= Cp(20_000)) == ("d3d5", True)
    assert abs(drawn.score.relative.score()) < 30
    assert won.tbhits and drawn.tbhits


def test_options_limit_the_probes(engine, folder):
    def hits(name, value):
        engine.reset().set("SyzygyPath", folder)
        engine.set(f"SyzygyProbe{name}", value)
        return engine.search("depth 8", DRAWN_BY_A_TRADE).last["tbhits"]

    assert hits("Limit", 4) > hits("Depth", 100) > hits("Limit", 2) == 0


@pytest.mark.parametrize(("rule", "score"), [("true", "cp 0"), ("false", "cp 20000")])
def test_the_fifty_move_rule_can_be_ignored(engine, folder, rule, score):
    engine.set("SyzygyPath", folder)
    engine.set("Syzygy50MoveRule", rule)
    assert engine.search("depth 2", "8/8/8/4k3/8/8/8/R3K3 w - - 90 90").last["score"] == score
