"""A training game as it is played and written down, in compiled code.

A game is a run of 16-bit words: the number of entries, the result, and then two words an entry.
An entry is a move, and the score of the position after it for the side then to move. A stored
game starts from the initial position, unless an `opening.py` comes between its result and entries.
"""

from ...engine.core.board.bitboards import WHITE
from ...engine.core.board.movegen import generate_quiet, generate_tactical
from ...engine.core.board.moves import MAX_MOVES
from ...engine.core.board.play import make_move
from ...engine.core.board.position import Position, is_dead
from ...engine.core.board.threats import find_threats
from ...engine.core.machine.intrinsics import (
    copy_record,
    scale_to_range,
    shift_right,
    wrapping_multiply,
)
from ...engine.core.machine.jit import kernel, large_kernel
from ...engine.core.machine.records import I16, I64, U16, Array, Record, array

HEADER_WORDS = 2
ASIDE = 1 << 15  # set in a move that was scored but not played
NO_LABEL = -(1 << 15)  # the score of a position that is not to be learnt from
BLACK_WON, DRAWN, WHITE_WON, NO_RESULT = range(4)
HAS_OPENING = 4  # added to the result

MAX_GAME_PLIES = 400
MAX_ENTRIES_A_PLY = 32
MAX_GAME_WORDS = HEADER_WORDS + 2 * MAX_GAME_PLIES * MAX_ENTRIES_A_PLY

MIN_RANDOM_PLIES, MAX_RANDOM_PLIES = 4, 10
MAX_STARTING_ATTEMPTS = 100  # a random ending may be stalemate from the start
# A game is over when nothing has been taken or pushed for this long: the rest would teach little.
MAX_IDLE_PLIES = 30
# Most games end once one side has led by this many units of `scale` for so many plies. The others
# go on, so that the network also learns to tell a won position from a more thoroughly won one.
DECISIVE_LEAD, DECISIVE_PLIES = 3, 4
PLAY_ON_ONE_GAME_IN = 5


class TrainingGame(Record):
    initial: Position
    is_opened: bool  # `initial` is varied already, so it needs no random moves
    position: Position
    after: Position  # scratch
    legal: Array[U16] = array(MAX_MOVES)
    legal_count: I64
    keys: Array[I64] = array(MAX_GAME_PLIES + 1)  # of the position at each ply
    ply: I64
    words: Array[I16] = array(MAX_GAME_WORDS)
    length: I64
    labels: I64
    scale: I64  # the score at which the expected result is 1 / (1 + 1/e), or 73%
    plays_on: bool
    last_ply: I64  # if not zero, the game stops there with no result
    lead: I64  # plies for which White has been decisively ahead; negative for Black
    random_state: I64  # never zero


@kernel
def random_below(game: TrainingGame, limit: int) -> int:
    """Marsaglia's xorshift, scrambled by a multiplication."""
    state = game.random_state
    state ^= state << 13
    state ^= shift_right(state, 7)
    state ^= state << 17
    game.random_state = state
    return scale_to_range(wrapping_multiply(state, 0x2545F4914F6CDD1D), limit)


@kernel
def write_entry(game: TrainingGame, move: int, label: int) -> None:
    game.words[game.length], game.words[game.length + 1] = move, label
    game.length += 2
    game.words[0] += 1
    if label != NO_LABEL:
        game.labels += 1


@kernel
def label_last_entry(game: TrainingGame, label: int) -> None:
    game.words[game.length - 1] = label
    game.labels += 1


@kernel
def list_legal_moves(game: TrainingGame) -> None:
    # Random moves are drawn by their place in this list, so its order is part of what a seed means.
    find_threats(game.position)
    tactical = generate_tactical(game.position, game.legal, 0)
    game.legal_count = generate_quiet(game.position, game.legal, tactical)


@large_kernel
def play(game: TrainingGame, move: int, label: int) -> None:
    write_entry(game, move, label)
    make_move(game.position, move, game.after)
    copy_record(game.position, game.after)
    game.ply += 1
    game.keys[game.ply] = game.position.key
    list_legal_moves(game)


@kernel
def begin_at_initial(game: TrainingGame) -> None:
    copy_record(game.position, game.initial)
    list_legal_moves(game)
    game.words[0], game.words[1], game.length = 0, NO_RESULT, HEADER_WORDS
    game.ply = game.labels = game.lead = 0
    game.keys[0] = game.position.key


@large_kernel
def start_game(game: TrainingGame) -> None:
    """Begin again, with a few random moves. If they always end the game, it has no legal move."""
    game.legal_count = attempts = 0
    while not game.legal_count and attempts < MAX_STARTING_ATTEMPTS:
        attempts += 1
        begin_at_initial(game)
        plies = MIN_RANDOM_PLIES + random_below(game, MAX_RANDOM_PLIES - MIN_RANDOM_PLIES + 1)
        while game.legal_count and game.ply < plies and not game.is_opened:
            play(game, game.legal[random_below(game, game.legal_count)], NO_LABEL)
    game.plays_on = random_below(game, PLAY_ON_ONE_GAME_IN) == 0


@kernel
def has_occurred(game: TrainingGame, key: int, before_ply: int) -> bool:
    ply = max(game.ply - game.position.reversible_plies, 0)
    while ply < before_ply and game.keys[ply] != key:
        ply += 1
    return ply < before_ply


@large_kernel
def adjudicate(game: TrainingGame, score: int) -> bool:
    """Is the game over, given the score for the side to move? If so, write down its result."""
    position = game.position
    for_white = score if position.side == WHITE else -score
    if abs(for_white) < DECISIVE_LEAD * game.scale:
        game.lead = 0
    else:
        game.lead = max(game.lead, 0) + 1 if for_white > 0 else min(game.lead, 0) - 1

    if not game.legal_count:
        mated = BLACK_WON if position.side == WHITE else WHITE_WON
        game.words[1] = mated if position.checkers else DRAWN
    elif is_dead(position):
        game.words[1] = DRAWN
    elif (
        game.ply == MAX_GAME_PLIES
        or position.halfmove_clock >= MAX_IDLE_PLIES
        or has_occurred(game, position.key, game.ply)
        or (abs(game.lead) >= DECISIVE_PLIES and not game.plays_on)
    ):
        game.words[1] = DRAWN if game.lead == 0 else WHITE_WON if game.lead > 0 else BLACK_WON
    return game.words[1] != NO_RESULT or game.ply == game.last_ply
