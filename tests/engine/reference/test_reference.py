"""The reference searcher: its values, its draws and mates, and its limits."""

import chess
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from keelback.engine.core.scores import INFINITE, MATE
from keelback.engine.reference import piece_square
from keelback.engine.reference.piece_square import evaluate
from keelback.engine.reference.searcher import ReferenceSearcher

from support.boards import games

QUEENS = "qqqqkqqq/2q5/8/8/8/8/2Q5/QQQQKQQQ w - - 0 1"
SMALL_POSITIONS = [
    "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - - 0 1",
    "8/P5k1/8/8/8/8/5Kp1/8 w - - 0 1",
    "7k/8/5K2/8/8/8/8/1R6 w - - 96 120",
    "4k3/8/8/3n4/4P3/8/8/4K2R w K - 0 1",
]


def search(board, depth, *, alpha=-INFINITE, beta=INFINITE, max_nodes=None, **options):
    searcher = ReferenceSearcher(**options)
    searcher.begin(board, max_nodes)
    return searcher.search(depth, alpha, beta, list(board.legal_moves)), searcher


def after(fen, moves):
    board = chess.Board(fen)
    for move in moves.split():
        board.push_uci(move)
    return board


def brute_force(board, depth, ply=0):
    """Minimax on python-chess's own draw rules. Within 4 plies they agree with the searcher's."""
    if board.is_checkmate():
        return ply - MATE
    drawn = board.is_fifty_moves() or board.is_insufficient_material() or board.is_repetition()
    if board.is_stalemate() or (ply and drawn):
        return 0
    if depth == 0:
        return evaluate(board)
    values = []
    for move in list(board.legal_moves):
        board.push(move)
        values.append(-brute_force(board, depth - 1, ply + 1))
        board.pop()
    return max(values)


@st.composite
def positions(draw):
    board = chess.Board(draw(st.sampled_from(SMALL_POSITIONS)))
    for _ in range(draw(st.integers(0, 8))):
        board.push(draw(st.sampled_from(list(board.legal_moves))))
        assume(any(board.legal_moves))
    return board


@settings(max_examples=15)
@given(positions(), st.integers(1, 3))
def test_minimax_and_alphabeta_agree_with_brute_force(board, depth):
    expected = brute_force(board, depth)
    assert search(board, depth, algorithm="minimax")[0].score == expected
    for ordering in (False, True):
        assert search(board, depth, ordering=ordering, quiescence=False)[0].score == expected


@settings(max_examples=25)
@given(positions(), st.integers(-60, 60), st.integers(1, 60))
def test_a_narrow_window_gives_a_true_bound(board, offset, width):
    exact = search(board, 2)[0].score
    alpha, beta = exact + offset, exact + offset + width
    found, _ = search(board, 2, alpha=alpha, beta=beta)
    if exact <= alpha:
        assert exact <= found.score <= alpha
    elif exact >= beta:
        assert beta <= found.score <= exact
    else:
        assert found.score == exact


def test_minimax_counts_each_position_once():
    _, searcher = search(chess.Board(), 3, algorithm="minimax")
    assert searcher.nodes == 1 + 20 + 400 + 8902  # the published perft counts
    assert searcher.seldepth == 3


def test_pruning_and_ordering_each_save_nodes():
    board = chess.Board(SMALL_POSITIONS[0])
    plain = search(board, 3, algorithm="minimax")[1].nodes
    pruned = search(board, 3, ordering=False, quiescence=False)[1].nodes
    ordered = search(board, 3, quiescence=False)[1].nodes
    assert ordered < pruned < plain / 2


def test_quiescence_sees_the_recapture():
    board = chess.Board("4k3/8/2p5/3p4/8/8/8/3QK3 w - - 0 1")
    grab = chess.Move.from_uci("d1d5")
    assert search(board, 1, quiescence=False)[0].pv[0] == grab
    assert search(board, 1)[0].pv[0] != grab


def test_the_shortest_mate_is_found_and_its_line_ends_in_mate():
    board = after("7k/8/8/4K3/8/8/8/1R6 w - - 0 1", "e5f6 h8h7")
    found, _ = search(board, 4)
    assert found.score == MATE - 3
    for move in found.pv:
        board.push(move)
    assert board.is_checkmate()


@pytest.mark.parametrize(
    ("fen", "score"),
    [
        ("7k/8/6K1/8/8/8/8/1R6 w - - 99 120", MATE - 1),  # mate beats the fifty-move rule
        ("7k/8/5K2/8/8/8/8/1R6 w - - 99 120", 0),
        ("7k/8/8/8/8/8/1r6/KB6 w - - 0 1", 0),  # a bishop alone cannot win
    ],
)
def test_draws_by_rule(fen, score):
    assert search(chess.Board(fen), 3)[0].score == score


def test_the_games_history_gives_a_draw_where_the_line_ends():
    board = after("1q4k1/6pp/8/8/8/8/6PP/6NK b - - 0 1", "g8h8 g1f3 h8g8 f3g1 g8h8 g1f3 h8g8")
    found, _ = search(board, 3)
    assert (found.score, found.pv) == (0, (chess.Move.from_uci("f3g1"),))
    assert search(board.copy(stack=False), 3)[0].score < -300
    assert search(board.copy(stack=3), 3)[0].score < -300  # a second occurrence is not yet a draw


def test_a_perpetual_check_is_a_draw():
    board = chess.Board("6k1/6p1/8/7Q/8/8/qr6/7K w - - 0 1")
    searcher = ReferenceSearcher(quiescence=False)
    searcher.begin(board, None)
    found = searcher.search(5, -1, 1, [chess.Move.from_uci("h5e8")])
    assert found.score == 0


@pytest.mark.parametrize("max_nodes", [1, 2, 500])
def test_the_node_limit_holds_inside_quiescence(max_nodes):
    board = chess.Board(QUEENS)
    found, searcher = search(board, 3, max_nodes=max_nodes)
    assert not found.complete
    assert searcher.nodes == max_nodes
    assert board == chess.Board(QUEENS)


def test_no_position_is_visited_after_stop():
    def stop_after_a_while(board):
        if board.fullmove_number > 2:  # so, deep in quiescence
            searcher.stop()
            nodes_at_stop.append(searcher.nodes)
        return evaluate(board)

    nodes_at_stop = []
    searcher, board = ReferenceSearcher(evaluate=stop_after_a_while), chess.Board(QUEENS)
    searcher.begin(board, None)
    for _ in range(2):
        assert not searcher.search(1, -INFINITE, INFINITE, list(board.legal_moves)).complete
    assert nodes_at_stop == [searcher.nodes]

    searcher.begin(chess.Board(), None)
    assert searcher.search(1, -INFINITE, INFINITE, list(chess.Board().legal_moves)).complete


def test_a_stopped_search_keeps_only_the_root_moves_that_it_finished():
    board = chess.Board()
    first = next(iter(board.legal_moves))
    assert search(board, 2, algorithm="minimax", max_nodes=21)[0].pv == ()
    found, _ = search(board, 2, algorithm="minimax", max_nodes=22)
    assert (found.pv[0], found.best_move_nodes, found.complete) == (first, 21, False)


@given(games())
def test_the_evaluation_is_the_same_in_plain_python(board):
    assert piece_square.evaluate_in_python(board) == piece_square.evaluate(board)
