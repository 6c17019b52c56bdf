"""Positions like those inside a search, with how far each quiet move falls short of the best."""

import random
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from ...common.cores import usable_cores
from ...engine.compiled.bridge import weights_of
from ...engine.compiled.network import SHIPPED_NETWORK, load_network
from ...engine.compiled.searcher import new_table
from ...engine.compiled.threads import SearchThread
from ...engine.core.board.moves import MAX_MOVES, NO_MOVE, PIECES
from ...engine.core.board.position import Position, is_dead, is_tactical
from ...engine.core.board.threats import find_threats
from ...engine.core.deepening.whole_search import UNLIMITED
from ...engine.core.machine.intrinsics import copy_record
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import (
    I32,
    I64,
    U8,
    U16,
    Array,
    Record,
    Ref,
    aligned_zeros,
    array,
)
from ...engine.core.scores import INFINITE
from ...engine.core.search.history import placement_of
from ...engine.core.search.movepick import pick_next, start_picking
from ...engine.core.search.node import descend
from ...engine.core.search.root import start_search
from ...engine.core.search.search import CUT_NODE, PV_NODE, search
from ...engine.core.search.state import NO_PLACEMENT, ROOT, StopFlag, Thread
from ..games.game import NO_LABEL, TrainingGame, play, random_below
from ..games.samples import Sample
from ..games.selfplay import TABLE_MEGABYTES, set_root
from ..labelling.stored_starts import begin_game

MOST_DRILL_MOVES = 60  # the likeliest are kept
DRILLS_A_BATCH = 20_000
HOPELESS = 150  # a move that falls this far short is not scored exactly
BRANCH_PLIES, OTHER_PLIES, LOPSIDED_SCORE = 12, 100, 900  # where a game stops
# Half of the moves in a search are mistakes. So each move's score gets a random bonus, which in
# some plies may be large.
CAREFUL_BONUS, CARELESS_BONUS, CARELESS_ONE_PLY_IN = 40, 600, 4


class Drill(Record):
    position: Position
    moves: Array[U16] = array(MOST_DRILL_MOVES)
    count: U16
    last_placement: U16
    shortfalls: Array[U8] = array(MOST_DRILL_MOVES)


class Tutor(Record):
    game: TrainingGame
    thread: Ref[Thread]
    depth: I64
    scores: Array[I32] = array(MAX_MOVES)  # of the game's legal moves
    men: Array[I64] = array(PIECES)  # scratch


@kernel
def score_every_move(tutor: Tutor) -> int:
    """Put the game's legal moves in the search's order, and return the best score."""
    game, thread, root = tutor.game, tutor.thread, tutor.thread.frames[ROOT]
    set_root(game, thread)
    start_search(thread)
    find_threats(root.position)
    thread.root_depth, thread.root_window, root.table_move = tutor.depth, INFINITE, NO_MOVE
    picker, best, depth = start_picking(root, True), HOPELESS - INFINITE, tutor.depth - 1
    for index in range(game.legal_count):
        pick_next(thread, root, picker)
        child, beta, score = descend(thread, root, picker.move), HOPELESS - best, INFINITE
        if index:
            score = -search(thread, child, depth, beta - 1, beta, CUT_NODE)
        if score > -beta:
            score = -search(thread, child, depth, -INFINITE, beta, PV_NODE)
        game.legal[index], tutor.scores[index], best = picker.move, score, max(best, score)
    return best


@kernel
def write_drill(tutor: Tutor, drill: Drill, best: int, last_placement: int) -> None:
    game = tutor.game
    copy_record(drill.position, game.position)
    drill.count, drill.last_placement = 0, last_placement
    for index in range(game.legal_count):
        if not is_tactical(game.position, game.legal[index]) and drill.count < MOST_DRILL_MOVES:
            drill.moves[drill.count] = game.legal[index]
            drill.shortfalls[drill.count] = min(best - tutor.scores[index], HOPELESS)
            drill.count += 1


@kernel
def choose_move(tutor: Tutor) -> int:
    game, best, chosen = tutor.game, -2 * INFINITE, 0
    most_bonus = CAREFUL_BONUS if random_below(game, CARELESS_ONE_PLY_IN) else CARELESS_BONUS
    for index in range(game.legal_count):
        score = tutor.scores[index] + random_below(game, most_bonus)
        if score > best:
            best, chosen = score, index
    return game.legal[chosen]


@entry_point
def write_drills(
    tutor: Tutor, starts: Array[Sample], start_count: int, drills: Array[Drill], wanted: int
) -> None:
    game, count = tutor.game, 0
    while count < wanted:
        begin_game(game, starts, start_count, tutor.men)
        last_placement = NO_PLACEMENT
        for _ in range(BRANCH_PLIES if game.is_opened else OTHER_PLIES):
            if count == wanted or not game.legal_count or is_dead(game.position):
                break
            best = score_every_move(tutor)
            write_drill(tutor, drills[count], best, last_placement)
            count += drills[count].count > 0
            if abs(best) > LOPSIDED_SCORE:
                break
            move = choose_move(tutor)
            last_placement = placement_of(game.position, move)
            play(game, move, NO_LABEL)


def make_drills(
    starts: np.ndarray, count: int, depth: int, seed: int, report: Callable[[int], object]
) -> np.ndarray:
    """They do not depend on the number of cores."""
    drills = aligned_zeros((count,), Drill.dtype)
    weights = weights_of(load_network(SHIPPED_NETWORK))

    def write_batch(first: int) -> int:
        batch, tutor = drills[first : first + DRILLS_A_BATCH], Tutor()
        tutor.thread = SearchThread(new_table(TABLE_MEGABYTES), weights, StopFlag()).state
        tutor.thread.max_nodes, tutor.depth = UNLIMITED, depth
        tutor.game.random_state = random.Random(f"{seed} {first}").getrandbits(62) + 1
        write_drills(tutor, starts, len(starts), batch, len(batch))
        return len(batch)

    with ThreadPoolExecutor(usable_cores()) as pool:
        for done in pool.map(write_batch, range(0, count, DRILLS_A_BATCH)):
            report(done)
    return drills
