import _thread
import asyncio
import importlib.metadata
import multiprocessing
import os
import re
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor

import chess
import chess.variant
import numpy as np
import pytest
from chess.engine import Cp, Mate

import keelback
from keelback import Engine, KeelbackError, Limits

from support.commands import PATIENCE, ROOT

MATE_IN_TWO = "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1"


@pytest.fixture(scope="module")
def engine():
    return Engine(hash_mb=4)


def test_importing_the_api_and_the_uci_loop_does_not_import_numba():
    program = "import sys, keelback.uci.command; keelback.Engine; assert 'numba' not in sys.modules"
    subprocess.run([sys.executable, "-P", "-c", program], check=True)


def test_the_manuals_examples_run():
    manual = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
    examples = re.findall(r"```python\n(.*?)```", manual, re.DOTALL)
    assert examples
    exec("\n".join(examples), {})
    assert [name for name in keelback.__all__ if f"`{name}" not in manual] == []


def test_scores_know_whose_they_are(engine):
    board = chess.Board(MATE_IN_TWO)
    result = engine.search(board, Limits(mate=2))
    assert board.variation_san(result.pv) == "1. Nf6+ gxf6 2. Bxf7#"
    assert result.score.white() == Mate(2)
    board.push(result.move)
    result = engine.search(board, Limits(depth=5))
    assert (result.score.relative, result.score.white()) == (Mate(-1), Mate(1))
    assert result.lines[0].wdl.white().wins == 1000


def test_the_board_is_left_as_it_was(engine):
    board = chess.Board("4k3/8/8/4P3/8/8/8/4K3 w KQ d6 0 1")
    assert engine.search(board, Limits(depth=4)).move.uci() != "e5d6"
    assert (board.ep_square, board.move_stack) == (chess.D6, [])


def test_the_move_stack_counts_towards_repetition(engine):
    board = chess.Board("1q4k1/6pp/8/8/8/8/6PP/6NK b - - 0 1")
    for move in ["g8h8", "g1f3", "h8g8", "f3g1", "g8h8", "g1f3", "h8g8"]:
        board.push_uci(move)
    assert engine.search(board, Limits(depth=6)).score.relative == Cp(0)


def test_a_finished_game_has_no_move(engine):
    result = engine.search(chess.Board("R5k1/5ppp/8/8/8/8/8/4K3 b - - 1 1"), Limits(depth=3))
    assert (result.move, result.pv, result.score.relative) == (None, (), Mate(0))


def test_progress_comes_for_each_depth_and_ends_with_the_result(engine):
    seen = []
    result = engine.search(chess.Board(), Limits(depth=6), multipv=3, on_progress=seen.append)
    assert [each.depth for each in seen] == [1, 2, 3, 4, 5, 6]
    assert seen[-1] is result
    assert len({line.pv[0] for line in result.lines}) == 3


def test_stop_from_the_callback(engine):
    def stop_at_depth_four(result):
        if result.depth == 4:
            engine.stop()

    assert engine.search(chess.Board(), Limits(), on_progress=stop_at_depth_four).depth == 4
    assert engine.search(chess.Board(), Limits(depth=5)).depth == 5


def test_stop_from_another_thread_and_no_second_search_meanwhile(engine):
    running, results = threading.Event(), []

    def search():
        results.append(engine.search(chess.Board(), Limits(), on_progress=lambda _: running.set()))

    thread = threading.Thread(target=search)
    thread.start()
    try:
        running.wait()
        with pytest.raises(KeelbackError, match="already searching"):
            engine.search(chess.Board(), Limits(depth=1))
    finally:
        engine.stop()
        thread.join()
    assert results[0].move in chess.Board().legal_moves


def test_ctrl_c_and_errors_in_the_callback_end_the_search(engine):
    def press_ctrl_c(result):
        if result.depth == 1:
            _thread.interrupt_main()

    with pytest.raises(KeyboardInterrupt):
        engine.search(chess.Board(), Limits(), on_progress=press_ctrl_c)
    with pytest.raises(ZeroDivisionError):
        engine.search(chess.Board(), Limits(), on_progress=lambda _: 1 / 0)
    assert engine.search(chess.Board(), Limits(depth=3)).depth == 3


def test_ctrl_c_while_the_thread_starts_leaves_no_search_running(engine, monkeypatch):
    events, searching, start = [], threading.Event(), threading.Thread.start

    def start_and_be_interrupted(thread):
        start(thread)
        if thread.name.startswith("search"):
            searching.wait()
            raise KeyboardInterrupt

    def dawdle(_):
        searching.set()
        time.sleep(0.2)
        events.append("searched")

    monkeypatch.setattr(threading.Thread, "start", start_and_be_interrupted)
    with pytest.raises(KeyboardInterrupt):
        engine.search(chess.Board(), Limits(), on_progress=dawdle)
    assert events == ["searched"]


def test_a_new_game_repeats_a_search_exactly(engine):
    outcomes = []
    for _ in range(2):
        engine.new_game()
        result = engine.search(chess.Board(), Limits(nodes=20_000))
        outcomes.append((result.lines, result.nodes))
    assert outcomes[0] == outcomes[1]


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda _: Engine(hash_mb=0), "hash_mb"),
        (lambda _: Engine(threads=257), "from 1 to 256"),
        (lambda _: Engine(algorithm="oracle"), "one of compiled"),
        (lambda _: Engine(evaluation="oracle"), "one of nnue"),
        (lambda _: Engine(eval_file="no such file.nnue"), "no such file.nnue"),
        (lambda _: Engine(elo=1500, skill_level=3), "not both"),
        (lambda _: Engine(eval_file=3), "a path"),
        (lambda _: Limits(depth=0), "depth"),
        (lambda _: Limits(nodes=1.5), "whole number"),
        (lambda _: Limits(moves=[3]), "e2e4"),
        (lambda e: e.search(None, Limits()), "chess.Board or a FEN"),
        (lambda e: e.search("8/8 w", Limits()), "cannot read the FEN"),
        (lambda e: e.search(chess.Board(), 5), "chess.engine.Limit"),
        (lambda e: e.search(chess.Board(), Limits(), on_progress=1), "a function"),
        (lambda e: e.search_many([chess.Board()], Limits()), "needs a limit"),
        (lambda e: e.search_many([chess.Board(), 1], Limits(depth=1)), "position 1"),
        (lambda e: e.evaluate_many(chess.STARTING_FEN), "a list"),
        (lambda e: e.evaluate_many([chess.Board(), chess.Board(None)]), "position 1: .*no king"),
        (lambda _: Limits(time=float("nan")), "time"),
        (lambda e: e.search(chess.Board(), Limits(), multipv=0), "multipv"),
        (lambda e: e.search(chess.Board(None), Limits()), "no king"),
        (lambda e: e.search(chess.variant.AtomicBoard(), Limits()), "atomic"),
        (lambda e: e.search(chess.Board(), Limits(moves=[])), "empty"),
        (lambda e: e.search(chess.Board(), Limits(moves=[chess.Move(0, 63)])), "a1h8"),
    ],
)
def test_bad_input_names_its_cause(engine, mistake, message):
    with pytest.raises(KeelbackError, match=message):
        mistake(engine)


def test_what_python_chess_users_would_write():
    with Engine(hash_mb=np.int64(1)) as engine:
        assert (
            engine.search(MATE_IN_TWO, chess.engine.Limit(depth=np.int32(10))).wdl.white().wins
            == 1000
        )
        assert engine.search(MATE_IN_TWO, Limits(nodes=5e3, moves=["a2a3"])).move.uci() == "a2a3"
        assert engine.search(MATE_IN_TWO, Limits(clock=1, increment=None)).move
        assert engine.search(MATE_IN_TWO, chess.engine.Limit(white_clock=1, black_clock=999)).move
        board = chess.Board(MATE_IN_TWO)
        captures = Limits(depth=2, moves=board.generate_legal_captures())
        assert all(board.is_capture(engine.search(board, captures).move) for _ in range(2))
        shown = engine.search(board, Limits(mate=2))._repr_html_()
        assert "<svg" in shown
        assert "1. Nf6+ gxf6 2. Bxf7#" in shown
    with pytest.raises(KeelbackError, match="closed"):
        engine.search(board, captures)
    assert keelback.__version__ == importlib.metadata.version("keelback")


def test_analysis_is_an_iterator_and_leaving_it_frees_the_engine(engine):
    assert [each.depth for each in engine.analysis(chess.Board(), Limits(depth=3))] == [1, 2, 3]
    for result in engine.analysis(chess.Board()):
        if result.depth == 4:
            break
    with engine.analysis(chess.Board(), multipv=2) as analysis:
        assert len(next(analysis).lines) == 2
    assert engine.search(chess.Board(), Limits(depth=2)).depth == 2


def test_cancelling_an_asynchronous_search_ends_it(engine):
    async def cancel_and_search_again():
        with pytest.raises(TimeoutError):
            await asyncio.wait_for(engine.search_async(chess.Board(), Limits()), 0.05)
        return await engine.search_async(chess.Board(), Limits(depth=3))

    assert asyncio.run(cancel_and_search_again()).depth == 3


def test_a_stop_straight_after_submitting_is_not_lost(engine, monkeypatch):
    monkeypatch.setattr("keelback.engine.api.STOP_PATIENCE", PATIENCE)
    with ThreadPoolExecutor(1) as pool:
        for _ in range(20):
            future = pool.submit(engine.search, chess.Board(), Limits())
            engine.stop()
            assert future.result(PATIENCE).move


def test_an_engine_can_be_sent_to_a_process_pool(engine):
    engine.new_game()
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        there = pool.submit(engine.search, MATE_IN_TWO, Limits(depth=5)).result()
    assert there.lines == engine.search(MATE_IN_TWO, Limits(depth=5)).lines


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_after_a_fork_threads_work_and_the_dice_differ():
    program = f"""
import os, keelback
engine, limits = keelback.Engine(threads=2, skill_level=0), keelback.Limits(depth=1)
engine.search({chess.STARTING_FEN!r}, limits)
for child in range(2):
    if not os.fork():
        print(*(engine.search({chess.STARTING_FEN!r}, limits).move for _ in range(40)), flush=True)
        os._exit(0)
    os.wait()
"""
    printed = subprocess.check_output([sys.executable, "-P", "-c", program], timeout=PATIENCE)
    assert len(set(printed.splitlines())) == 2
