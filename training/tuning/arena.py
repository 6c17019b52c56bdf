"""A game between two settings of the search, in compiled code from its first move to its last."""

from ...engine.core.board.movegen import generate_all
from ...engine.core.board.play import make_move
from ...engine.core.board.position import Position, is_dead
from ...engine.core.deepening.budget import Budget, share_out, stretch
from ...engine.core.deepening.whole_search import (
    UNLIMITED,
    Deliberation,
    begin_deepening,
    forget_everything,
    iterate,
)
from ...engine.core.machine.intrinsics import adopt_values, copy_record
from ...engine.core.machine.jit import kernel, tuning_entry_point
from ...engine.core.machine.records import F64, I64, Array, Record, Ref, array
from ...engine.core.scores import FIFTY_MOVES, MAX_DEPTH
from ...engine.core.search.history import SQUARES_MASK
from ...engine.core.search.state import ROOT, Thread
from ...engine.core.search.tt import AGES

LOSS, DRAW, WIN, UNDECIDED = range(4)  # the first three are half points

# A game is ended early once both sides have agreed on its result for so many plies.
WINNING_SCORE, WINNING_PLIES = 600, 4
DRAWN_SCORE, DRAWN_PLIES, FIRST_DRAWN_PLY = 12, 10, 50
LONGEST_GAME = 400  # plies

compiled_share_out, compiled_stretch = kernel(share_out), kernel(stretch)


class Contestant(Record):
    thread: Ref[Thread]
    clock: F64


class Arena(Record):
    """With `nodes_a_move`, each move gets that many. Otherwise a clock counts nodes as time."""

    nodes_a_move: I64
    base_time: F64
    increment: F64
    nodes_a_second: F64
    contestants: Array[Contestant] = array(2)
    start: Position

    position: Position
    after: Position
    keys: Array[I64] = array(LONGEST_GAME + 1)
    ply: I64
    lead: I64  # plies for which the first contestant has been winning; negative if losing
    level_plies: I64
    plan: Deliberation
    budget: Budget


@kernel
def set_root(arena: Arena, thread: Thread) -> None:
    position = thread.frames[ROOT].position
    copy_record(position, arena.position)
    for plies_back in range(1, position.reversible_plies + 1):
        thread.keys[FIFTY_MOVES - plies_back] = arena.keys[arena.ply - plies_back]
    thread.root_count = generate_all(position, thread.root_moves)
    for index in range(thread.root_count):
        thread.root_nodes[thread.root_moves[index] & SQUARES_MASK] = 0
    thread.table.age = (thread.table.age + 1) % AGES


@kernel
def is_drawn_by_rule(arena: Arena) -> bool:
    position, repeats = arena.position, 0
    for plies_back in range(4, position.reversible_plies + 1, 2):
        repeats += arena.keys[arena.ply - plies_back] == position.key
    return repeats >= 2 or position.halfmove_clock >= FIFTY_MOVES or is_dead(position)


@kernel
def think(arena: Arena, contestant: Contestant) -> None:
    """Leave the move first among the root's, and its score in the plan."""
    thread, plan, budget = contestant.thread, arena.plan, arena.budget
    adopt_values(thread.tuned)
    plan.max_depth, plan.enough_nodes, plan.max_nodes = MAX_DEPTH, UNLIMITED, arena.nodes_a_move
    if not arena.nodes_a_move:
        compiled_share_out(budget, contestant.clock, arena.increment, 0, 0.0)
        plan.max_nodes = int(budget.hard * arena.nodes_a_second)
    begin_deepening(thread, plan)
    best_move = 0
    while iterate(thread, plan) and thread.root_count > 1:
        if not arena.nodes_a_move:
            share = thread.root_nodes[plan.pv[0] & SQUARES_MASK] / thread.nodes
            is_new_move = plan.pv[0] != best_move
            compiled_stretch(budget, plan.depth, is_new_move, plan.score, thread.nodes, share)
            best_move = plan.pv[0]
            if thread.nodes >= budget.soft * budget.stretch * arena.nodes_a_second:
                break
    contestant.clock += arena.increment - thread.nodes / arena.nodes_a_second


@kernel
def adjudicate(arena: Arena, score: int) -> int:
    """The score and the result are for the first contestant."""
    if abs(score) < WINNING_SCORE:
        arena.lead = 0
    else:
        arena.lead = max(arena.lead, 0) + 1 if score > 0 else min(arena.lead, 0) - 1
    arena.level_plies = arena.level_plies + 1 if abs(score) <= DRAWN_SCORE else 0
    if abs(arena.lead) >= WINNING_PLIES:
        return WIN if arena.lead > 0 else LOSS
    is_level = arena.ply >= FIRST_DRAWN_PLY and arena.level_plies >= DRAWN_PLIES
    return DRAW if is_level or arena.ply >= LONGEST_GAME else UNDECIDED


@tuning_entry_point
def play_game(arena: Arena, mover: int) -> int:
    """The first contestant's half points, in a game that contestant number `mover` begins."""
    for index in range(2):
        forget_everything(arena.contestants[index].thread)
        arena.contestants[index].clock = arena.base_time
    copy_record(arena.position, arena.start)
    arena.ply = arena.lead = arena.level_plies = 0
    result = UNDECIDED
    while result == UNDECIDED:
        thread = arena.contestants[mover].thread
        arena.keys[arena.ply] = arena.position.key
        set_root(arena, thread)
        if not thread.root_count and arena.position.checkers:
            return WIN if mover else LOSS
        if not thread.root_count or is_drawn_by_rule(arena):
            return DRAW
        think(arena, arena.contestants[mover])
        make_move(arena.position, thread.root_moves[0], arena.after)
        copy_record(arena.position, arena.after)
        arena.ply += 1
        result = adjudicate(arena, -arena.plan.score if mover else arena.plan.score)
        mover ^= 1
    return result
