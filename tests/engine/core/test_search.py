"""The compiled search: the oracle test, mates, draws, and a table that cannot be trusted."""

import chess
import numpy as np
import pytest
from chess.engine import Cp
from hypothesis import assume, given, settings

from keelback import Engine, Limits
from keelback.engine.compiled.bridge import position_of
from keelback.engine.compiled.searcher import CompiledSearcher
from keelback.engine.core import params
from keelback.engine.core.scores import INFINITE, MATE
from keelback.engine.reference.searcher import ReferenceSearcher

from support.boards import KIWIPETE, games, search_to


@pytest.fixture(scope="module")
def plain():
    return CompiledSearcher(techniques=0)


@pytest.fixture
def searcher():
    return CompiledSearcher()


def assert_all_agree(plain, board, depth):
    minimax = search_to(ReferenceSearcher("minimax"), board, depth, deepen=False)
    alphabeta = search_to(ReferenceSearcher(quiescence=False), board, depth)
    compiled = search_to(plain, board, depth)
    assert minimax.score == alphabeta.score == compiled.score, board.fen()


@given(games(max_plies=250))
@settings(max_examples=40)
def test_oracle_on_random_games(plain, board):
    assume(not board.is_game_over())
    assert_all_agree(plain, board, 3 if board.legal_moves.count() < 20 else 2)


@pytest.mark.parametrize(
    ("fen", "moves", "depth"),
    [
        ("7k/8/8/4K3/8/8/8/1R6 w - - 0 1", "e5f6 h8h7", 4),  # a mate in two
        ("7k/8/5K2/8/8/8/8/1R6 w - - 97 90", "", 4),  # the fifty-move rule comes first
        ("7k/5K2/6P1/8/8/8/8/8 w - - 0 1", "", 5),  # stalemates
        ("6k1/6p1/8/8/8/8/q7/6NK b - - 0 1", "g8h8 g1f3 h8g8 f3g1 g8h8 g1f3 h8g8", 3),
        ("8/8/8/3k4/8/2p5/3N4/K7 b - - 0 1", "", 5),  # dead material
    ],
)
def test_oracle_where_the_rules_decide(plain, fen, moves, depth):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_uci(move)
    assert_all_agree(plain, board, depth)


@given(games())
@settings(max_examples=25)
def test_oracle_deeper_than_minimax_can_go(plain, board):
    assume(not board.is_game_over())
    reference = search_to(ReferenceSearcher(quiescence=False), board, 3)
    assert search_to(plain, board, 3).score == reference.score


def test_ordering_and_selectivity_each_save_nodes(plain, searcher):
    board = chess.Board()
    with_table = CompiledSearcher(params.TABLE_SCORES)
    for each in plain, with_table, searcher:
        each.new_game()
        search_to(each, board, 7)
    assert plain.nodes > with_table.nodes > 5 * searcher.nodes


def test_a_null_move_does_not_hide_a_zugzwang(searcher):
    # Morphy's problem: 1. Ra6 threatens nothing, and wins only because Black must move.
    outcome = search_to(searcher, chess.Board("kbK5/pp6/1P6/8/8/8/8/R7 w - - 0 1"), 24)
    assert (outcome.pv[0].uci(), outcome.score) == ("a1a6", MATE - 3)


@given(games())
@settings(max_examples=60)
def test_lines_are_legal_and_mates_are_whole(board):
    assume(not board.is_game_over())
    outcome = search_to(CompiledSearcher(), board, 8)
    for move in outcome.pv:
        assert board.is_legal(move)
        board.push(move)
    if abs(outcome.score) > MATE - 100:
        assert board.is_checkmate()
        assert len(outcome.pv) == MATE - abs(outcome.score)


def test_one_thread_is_repeatable_and_stops_at_its_node_limit(searcher):
    board, runs = chess.Board(KIWIPETE), []
    for _ in range(2):
        searcher.new_game()
        runs.append((search_to(searcher, board, 10), searcher.nodes))
    assert runs[0] == runs[1]
    searcher.begin(board, 5000)
    assert not searcher.search(40, -INFINITE, INFINITE, list(board.legal_moves)).complete
    assert 5000 <= searcher.nodes <= 5010


def test_torn_entries_cause_no_illegal_move(searcher):
    """Every entry keeps its key and gets random contents: worse than any race could do."""
    board, rng = chess.Board(KIWIPETE), np.random.default_rng(1)
    searcher.set_hash(1)
    for _ in range(20):
        line = search_to(searcher, board, 8).pv
        assert board.variation_san(line)  # it raises on an illegal move
        entries = searcher._table.referents["buckets"]["entries"]
        entries["move"] = rng.integers(0, 1 << 16, entries.shape)
        for name in "score", "raw_eval", "depth", "flags":
            entries[name] = rng.permutation(entries[name].ravel()).reshape(entries.shape)


def test_extra_threads_search_and_end(searcher):
    assert searcher.set_threads(4) == 4
    board = chess.Board(KIWIPETE)
    assert board.variation_san(search_to(searcher, board, 14).pv)
    assert searcher.nodes > searcher._main.state.nodes
    assert all(thread.state.stopped for thread in searcher._extras)
    assert searcher.set_threads(1) == 1


def test_a_lead_fades_as_the_fifty_move_count_grows(searcher):
    scores = []
    for clock in 0, 40, 80:
        searcher.new_game()
        board = chess.Board(f"6k1/5ppp/4b3/8/8/8/5PPP/1N2B1K1 w - - {clock} 90")
        scores.append(search_to(searcher, board, 2).score)
    assert scores[0] > scores[1] > scores[2] > 0


@pytest.mark.parametrize("depth", [1, 2])
def test_a_futile_move_still_counts_toward_the_bound(searcher, depth):
    board, scores = chess.Board("4k3/ppp2ppp/8/4p3/3N4/8/PPP2PPP/4K3 w - - 0 1"), []
    for window in (-INFINITE, INFINITE), (-2001, -2000):
        searcher.new_game()
        searcher.begin(board, None)
        scores.append(searcher.search(depth, *window, [chess.Move.from_uci("h2h3")]).score)
    exact, at_least = scores
    assert at_least <= exact


@pytest.mark.parametrize(
    "fen", ["8/8/8/4k3/8/8/8/KNN5 w", "7k/8/8/7P/7P/8/4B3/K7 w", "8/8/1k6/8/p7/8/8/1K6 b"]
)
def test_a_dead_draw_is_level(fen):
    assert Engine(hash_mb=1).search(fen, Limits(depth=8)).score.relative == Cp(0)


def test_more_material_scores_more_in_won_endings():
    fens = ["7k/8/8/7P/8/8/3B4/K7 w", "8/8/8/4k3/8/8/8/KR6 w", "4k3/pppp4/8/8/8/8/8/RNBQKBNR w"]
    right_bishop, rook, everything = Engine(hash_mb=1).evaluate_many(fens)
    assert 100 < right_bishop < rook < everything


def test_a_zugzwang_of_the_queen_is_found():
    result = Engine().search("8/p7/1p6/p7/kq1Q4/8/K7/8 w - - 0 1", Limits(nodes=3_000_000))
    assert (result.move.uci(), result.score.relative > Cp(150)) == ("d4d3", True)


@pytest.mark.parametrize("depth", range(1, 6))
def test_a_wavering_draw_is_reported_as_level(depth):
    every_move_draws = "kqqq4/8/8/8/8/8/8/4QQQK w - - 99 80"
    assert Engine().search(every_move_draws, Limits(depth=depth)).score.relative == Cp(0)


def test_move_histories_fade_from_one_search_to_the_next(searcher):
    board = chess.Board(KIWIPETE)
    search_to(searcher, board, 9)
    histories = searcher._main.state.histories.data
    before = histories.copy()
    searcher._main.begin(position_of(board), [], None)
    for name, percent in [
        ("quiet", params.QUIET_FADE_PERCENT),
        ("continuation", params.CONTINUATION_FADE_PERCENT),
        ("early", 100),
        ("capture", 0),
    ]:
        assert before[name].min() < -100 and before[name].max() > 100
        assert np.abs(histories[name] - before[name] * (1 - percent / 100)).max() < 1.5
