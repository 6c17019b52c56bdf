"""`evaluate_many` and `search_many` say what the engine says of one position at a time."""

import threading

import chess
import pytest
from chess.engine import Cp, Mate
from hypothesis import given, settings
from hypothesis import strategies as st

from keelback import Engine, Limits
from keelback.engine.compiled.network import SHIPPED_NETWORK, load_network
from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.driver.many_scores import BATCH
from keelback.engine.driver.wdl import WinModel

from support.boards import games, random_game

MATED, STALEMATED = "R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1", "k7/2Q5/8/8/8/8/8/4K3 b - - 0 1"


@pytest.fixture(scope="module")
def engine():
    return Engine(hash_mb=1)


@pytest.fixture(scope="module")
def searcher():
    searcher = CompiledSearcher()
    searcher.set_network(load_network(SHIPPED_NETWORK))
    return searcher


@settings(max_examples=40)
@given(st.lists(games().filter(lambda board: not board.is_game_over()), max_size=5))
def test_static_scores_are_those_that_a_search_starts_from(engine, searcher, boards):
    for board in boards:
        board.halfmove_clock = 0
    expected = [WinModel(board).centipawns(searcher.evaluate(board)) for board in boards]
    assert engine.evaluate_many(boards).tolist() == expected
    assert engine.evaluate_many(board.fen() for board in boards).tolist() == expected


def test_a_static_score_is_for_the_side_to_move_and_knows_the_end_of_the_game(engine):
    queen_down = chess.STARTING_FEN.replace("Q", "1", 1)
    assert engine.evaluate(queen_down).black() > Cp(400)
    assert engine.evaluate(MATED).relative == Mate(0)
    scores = engine.evaluate_many([chess.Board()] * BATCH + [queen_down, MATED, STALEMATED])
    assert scores[BATCH] < -400
    assert scores[BATCH + 1 :].tolist() == [-32000, 0]


@pytest.mark.parametrize("multipv", [1, 2])
def test_many_searches_equal_fresh_single_ones_in_order(engine, multipv):
    boards = [*(random_game(seed, 30) for seed in range(12)), MATED, STALEMATED]
    results = engine.search_many(boards, Limits(depth=6), multipv=multipv, workers=3)
    for board, result in zip(boards, results, strict=True):
        engine.new_game()
        single = engine.search(board, Limits(depth=6), multipv=multipv)
        assert (result.lines, result.nodes) == (single.lines, single.nodes)


def test_many_searches_can_be_stopped(engine):
    is_done = threading.Event()

    def keep_stopping():
        while not is_done.wait(0.05):
            engine.stop()

    threading.Thread(target=keep_stopping).start()
    try:
        results = engine.search_many([chess.STARTING_FEN] * 5, Limits(depth=90))
    finally:
        is_done.set()
    assert [result.move in chess.Board().legal_moves for result in results] == [True] * 5
