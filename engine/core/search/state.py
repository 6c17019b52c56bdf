"""Everything that a search writes to. Threads share only what a `Thread` holds by `Ref`."""

from ..board.moves import MAX_MOVES, PIECES
from ..board.position import Position
from ..eval.deep import Activations
from ..eval.instinct import Glance, Instinct
from ..eval.nnue import Accumulator, RefreshCache, Weights
from ..machine.intrinsics import neighbour
from ..machine.jit import kernel
from ..machine.records import I16, I32, I64, U8, U16, Array, Record, Ref, array
from ..machine.tunables import TunedValues
from ..machine.vectors import LANES_32
from ..scores import FIFTY_MOVES, MAX_PLY
from ..syzygy.probe import Prober
from .tt import TranspositionTable

# A placement is `piece << 6 | square`: a move, without where it came from.
PLACEMENTS = PIECES * 64
NO_PLACEMENT = PLACEMENTS  # of a pass, or of a move before the root

CORRECTION_KINDS, CORRECTION_SLOTS = 6, 1 << 14
PAWN_SLOTS = 512
EARLY_PLIES = 4
MAX_TRIED = 32
ROOT = 4  # the root's place in `frames`: those before it are blank, so any node may look back


class Picker(Record):
    """The moves of one node that are still to be tried, and those that were tried in vain."""

    stage: I32
    remaining: I32
    count: I32
    move: U16
    index: I32  # of `move` in `moves`, in the stage of ranked quiet moves
    next_index: I32
    best_hunch: I32
    table_move: U16
    killer: U16
    wants_quiet: bool
    losing_count: I32
    losing_given: I32
    tried_count: I32
    hope: I32  # the most that any move skipped as futile could score
    tried: Array[U16] = array(MAX_TRIED)
    ranks: Array[I32] = array(MAX_MOVES + LANES_32)
    moves: Array[U16] = array(MAX_MOVES)
    hunches: Array[I32] = array(MAX_MOVES)
    losing: Array[U16] = array(MAX_MOVES)  # captures put off until last


class Frame(Record):
    """One ply of the line being searched."""

    position: Position
    ply: I32
    move: U16  # being searched from here; NO_MOVE for a pass
    placement: U16  # of that move
    move_is_quiet: bool
    moves_tried: I32  # before it
    reduction: I32  # plies taken off that move's search
    killer: U16  # the last quiet move to cut off at this ply
    excluded: U16  # the move left out while testing whether it is singular
    cutoffs: I32  # at this ply, since the grandparent began

    raw_eval: I32  # straight from the evaluation; NO_SCORE in check
    correction: I32  # what the histories say that it is out by
    static_eval: I32  # after that correction
    estimate: I32  # the static score, or a better guess from the table
    improving: bool  # static_eval is higher than two plies ago
    accumulator_is_current: bool

    table_move: U16
    table_score: I32
    table_depth: I32
    table_bound: U8
    was_pv: bool  # this position is, or once was, on a principal variation

    pv_length: I32
    pv: Array[U16] = array(MAX_PLY + 1)
    check_squares: Array[I64] = array(8)  # from which each piece type would give check
    pickers: Array[Picker] = array(2)  # the second is for the search with an excluded move
    accumulator: Accumulator


class Histories(Record):
    # [side][which of the move's two squares are attacked][origin and target]
    quiet: Array[Array[Array[I16]]] = array(2, 4, 64 * 64)
    # [placement][type taken]
    capture: Array[Array[I16]] = array(PLACEMENTS, 8)
    # [whether the earlier move was quiet][its placement][placement]
    continuation: Array[Array[Array[I16]]] = array(2, PLACEMENTS + 1, PLACEMENTS)
    # [key of the pawns][placement]
    by_pawns: Array[Array[I16]] = array(PAWN_SLOTS, PLACEMENTS)
    # [ply][origin and target], in this search alone
    early: Array[Array[I16]] = array(EARLY_PLIES, 64 * 64)
    # [kind of key][key][side]
    correction: Array[Array[Array[I16]]] = array(CORRECTION_KINDS, CORRECTION_SLOTS, 2)


class StopFlag(Record):
    raised: bool


class Thread(Record):
    table: Ref[TranspositionTable]
    weights: Ref[Weights]
    instinct: Ref[Instinct]
    stop: Ref[StopFlag]
    techniques: I64  # a set of the groups in params.py
    tuned: TunedValues  # read only by a tuning build

    nodes: I64
    max_nodes: I64
    stopped: bool
    seldepth: I64
    root_depth: I64
    root_window: I64  # beta less alpha
    is_hunting: bool  # see hunting.py
    verifying_until: I64  # while a pass is being verified, the ply before which no node is skipped

    root_count: I64
    root_moves: Array[U16] = array(MAX_MOVES)
    root_nodes: Array[I64] = array(64 * 64)  # spent on each root move, by origin and target
    root_score: I64  # of the first move of the root's pv

    # The keys of the game so far and of the line being searched; the root's is at FIFTY_MOVES.
    keys: Array[I64] = array(FIFTY_MOVES + MAX_PLY + 1)
    frames: Array[Frame] = array(ROOT + MAX_PLY + 3)
    histories: Histories
    prober: Prober
    activations: Activations
    glance: Glance
    refresh_cache: RefreshCache


@kernel
def uses(thread: Thread, technique: int) -> bool:
    return thread.techniques & technique != 0


@kernel
def child_of(frame: Frame) -> Frame:
    return earlier(frame, -1)


@kernel
def earlier(frame: Frame, plies: int) -> Frame:
    other: Frame = neighbour(frame, -plies)
    return other
