"""The compiled Monte Carlo search, held to the reference one, and through the API and UCI."""

import chess
import numpy as np
import pytest
from chess.engine import Cp, Mate
from hypothesis import assume, given, settings

from keelback import Engine, KeelbackError, Limits
from keelback.engine.compiled.monte_carlo import MonteCarloSearcher
from keelback.engine.compiled.policy_file import HEADER, SHIPPED_POLICY, load_policy
from keelback.engine.core import params
from keelback.engine.core.mcts.root import grow_tree
from keelback.engine.core.scores import INFINITE
from keelback.engine.reference.chess_game import ChessGame
from keelback.engine.reference.monte_carlo import MonteCarlo

from support.boards import KIWIPETE, games

MATE_IN_TWO = "r2qkb1r/pp2nppp/3p4/2pNN1B1/2BnP3/3P4/PPP2PPP/R2bK2R w KQkq - 1 1"


def new_searcher():
    searcher = MonteCarloSearcher(techniques=0)  # so that a value does not depend on the table
    searcher.set_policy(load_policy(SHIPPED_POLICY))
    return searcher


@pytest.fixture(scope="module")
def pair():
    return new_searcher(), new_searcher()


@pytest.fixture
def player():
    return Engine(algorithm="mcts", hash_mb=1)


def root_visits(searcher):
    tree = searcher.tree
    first = tree.root.children_at % tree.capacity
    return tree.referents["nodes"]["visits"][first : first + tree.root.child_count].tolist()


def assert_agree(pair, board, playouts):
    compiled, oracle = pair

    class InTheCoresOrder(ChessGame):
        def moves(self):
            return list(oracle.impression_of(self.board)[1])

    game = InTheCoresOrder(board, evaluate=None)
    reference = MonteCarlo(
        game,
        judge=lambda: oracle.impression_of(game.board)[0],
        policy=lambda _: list(oracle.impression_of(game.board)[1].values()),
        exploration=params.MCTS_EXPLORATION,
        untried_discount=params.MCTS_UNTRIED_DISCOUNT,
    )
    for _ in range(playouts):
        reference.playout()
    compiled.new_game()
    compiled.begin(board, None)
    compiled._main.set_root_moves(list(map(compiled._encode, board.legal_moves)))
    grow_tree(compiled.tree, compiled._main.state, playouts)
    assert root_visits(compiled) == [child.visits for child in reference.root.children], board.fen()
    assert compiled.tree.root.total == pytest.approx(reference.root.total)


@given(games(max_plies=200))
@settings(max_examples=30)
def test_oracle_on_random_games(pair, board):
    assume(not board.is_game_over())
    assert_agree(pair, board, 200)


@pytest.mark.parametrize(
    "fen", [MATE_IN_TWO, "7k/5K2/6P1/8/8/8/8/8 w - - 0 1", "7k/8/5K2/8/8/8/8/1R6 w - - 96 90"]
)
def test_oracle_where_the_rules_decide(pair, fen):
    assert_agree(pair, chess.Board(fen), 1000)


def test_it_proves_mates_and_draws(player):
    result = player.search(MATE_IN_TWO, Limits(mate=2))
    assert (result.score.relative, len(result.pv)) == (Mate(2), 3)
    mated, saved = "7k/8/6KP/8/8/8/8/R7 b - - 0 1", "7k/8/8/8/8/8/q7/6K1 w - - 98 90"
    assert player.search(mated, Limits(depth=12)).score.relative == Mate(-1)
    assert player.search(saved, Limits(depth=15)).score.relative == Cp(0)


def test_a_proven_mate_keeps_its_line_while_the_tree_fills_up(player):
    assert len(player.search(MATE_IN_TWO, Limits(nodes=50_000)).pv) == 3


def test_it_knows_repetitions(player):
    board = chess.Board("1q4k1/6pp/8/8/8/8/6PP/6NK b - - 0 1")
    for move in ["g8h8", "g1f3", "h8g8", "f3g1", "g8h8", "g1f3", "h8g8"]:
        board.push_uci(move)
    result = player.search(board, Limits(nodes=3000))
    assert (result.move.uci(), result.score.relative) == ("f3g1", Cp(0))


def test_the_tree_is_kept_between_moves_and_survives_filling_up():
    searcher, board = new_searcher(), chess.Board(KIWIPETE)
    searcher.set_hash(1)
    searcher.begin(board, None)
    line = searcher.search(22, -INFINITE, INFINITE, list(board.legal_moves)).pv
    assert searcher.tree.written > 10 * searcher.tree.capacity
    assert sum(root_visits(searcher)) == searcher.nodes
    assert board.variation_san(line)  # it raises on an illegal move
    for move in line[:2]:
        board.push(move)
    searcher.begin(board, None)
    assert (searcher.nodes, searcher.tree.root.visits > 1000) == (0, True)
    searcher.begin(chess.Board(), None)
    assert searcher.tree.root.visits == 0


def test_it_obeys_uci(engine):
    engine.set("Algorithm", "mcts")
    engine.set("MultiPV", 3)
    answer = engine.search("nodes 2000 searchmoves a2a3 h2h4")
    assert {info["pv"][0] for info in answer.infos} == {"a2a3", "h2h4"}
    assert answer.last["nodes"] == 2000
    engine.set("UCI_Chess960", "true")
    castling = "2rkr3/2p1p3/8/8/8/8/8/RK6 w A - 0 1"
    assert engine.search("movetime 200", castling, chess960=True).move == "b1a1"


def test_the_policy_expects_sensible_moves(pair):
    priors = pair[0].impression_of(chess.Board())[1]
    assert sum(priors.values()) == pytest.approx(1)
    assert priors[chess.Move.from_uci("e2e4")] > 2 * priors[chess.Move.from_uci("g2g4")]


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda data: data[:-1], "damaged"),
        (lambda data: data[:99] + bytes([data[99] ^ 1]) + data[100:], "damaged"),
        (lambda data: data[:8] + np.uint32(2).tobytes() + data[12:], "newer Keelback"),
        (lambda data: data[: HEADER.size - 1], "not a Keelback policy"),
    ],
)
def test_a_bad_policy_file_gets_its_cause(tmp_path, damage, cause):
    (tmp_path / "own.policy").write_bytes(damage(SHIPPED_POLICY.read_bytes()))
    with pytest.raises(KeelbackError, match=cause):
        Engine(algorithm="mcts", policy_file=tmp_path / "own.policy")
