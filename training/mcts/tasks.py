"""The games of a generation, as tasks that any worker can take. A seed fixes each one's games."""

import functools
import random
from dataclasses import dataclass

import chess
import numpy as np

from ...engine.compiled.bridge import position_of, weights_of
from ...engine.compiled.monte_carlo import new_tree
from ...engine.compiled.network import SHIPPED_NETWORK, load_network
from ...engine.compiled.policy_file import Policy
from ...engine.compiled.searcher import MEGABYTE, new_table
from ...engine.compiled.threads import SearchThread
from ...engine.core.deepening.whole_search import UNLIMITED
from ...engine.core.eval.nnue import Weights
from ...engine.core.machine.records import aligned_zeros
from ...engine.core.mcts.tree import SearchTree
from ...engine.core.search.state import StopFlag
from ..games.game import MAX_GAME_PLIES
from .examples import Example
from .games import NOISE_DRAWS, NOISE_SHAPE, GameTable, play_between, play_itself, play_teacher

TREE_BYTES = 4 * MEGABYTE
# A policy that begins by knowing nothing has to look around more than the shipped one.
LEARNING_EXPLORATION = 1.5


@dataclass(frozen=True)
class ExampleTask:
    seed: str
    count: int
    effort: int
    policy: Policy | None  # None for the teacher's games


@dataclass(frozen=True)
class RatingTask:
    seed: str
    pairs: int
    playouts: int
    first: Policy
    second: Policy


def make_examples(task: ExampleTask) -> tuple[str, np.ndarray]:
    table, rng = _new_table(task.effort), random.Random(task.seed)
    table.game.random_state = _state(rng)
    table.data["gammas"] = [rng.gammavariate(NOISE_SHAPE, 1) for _ in range(NOISE_DRAWS)]
    examples, count = aligned_zeros((task.count + MAX_GAME_PLIES,), Example.dtype), 0
    tree = task.policy and _tree_for(task.policy)
    if tree:
        tree.exploration = LEARNING_EXPLORATION
    while count < task.count:
        room = examples[count:]
        count += play_itself(table, tree, room) if tree else play_teacher(table, room)
    return task.seed, examples[:count]


def play_rating_games(task: RatingTask) -> list[int]:
    return play_pairs(_tree_for(task.first), _tree_for(task.second), task)


def play_pairs(first: SearchTree, second: SearchTree, task: RatingTask) -> list[int]:
    """The first one's half points in each pair of games, which begin with the same random moves."""
    table, rng, pairs = _new_table(task.playouts), random.Random(task.seed), []
    for _ in range(task.pairs):
        state, half_points = _state(rng), 0
        for side in range(2):
            table.game.random_state = state
            half_points += play_between(table, first, second, side)
        pairs.append(half_points)
    return pairs


def _state(rng: random.Random) -> int:
    return rng.getrandbits(62) + 1


def _tree_for(policy: Policy) -> SearchTree:
    return new_tree(policy.weights(), aligned_zeros((TREE_BYTES,), np.uint8))


def _new_table(effort: int) -> GameTable:
    table, thread = GameTable(), SearchThread(new_table(1), _weights(), StopFlag())
    thread.state.max_nodes = UNLIMITED
    table.thread, table.effort = thread.state, effort
    table.game.initial = position_of(chess.Board())
    return table


@functools.cache
def _weights() -> Weights:
    """A policy with a value of its own never asks for them."""
    return weights_of(load_network(SHIPPED_NETWORK))
