"""The games of `labelling/labeller.py`, cut into turns so that many thousands can go in step.

In a turn, every game picks a fixed number of moves to try, each move is settled into a quiet
position, and the teacher scores all those at once. The scores choose the moves of the next turn.
"""

from ...engine.core.board.bitboards import bit
from ...engine.core.board.movegen import generate_quiet, generate_tactical
from ...engine.core.board.moves import (
    MAX_MOVES,
    NO_MOVE,
    PIECES,
    origin_of,
    type_of,
)
from ...engine.core.board.play import make_move
from ...engine.core.board.position import Position, is_dead, is_tactical
from ...engine.core.board.see import gains_at_least
from ...engine.core.board.threats import find_threats
from ...engine.core.machine.intrinsics import divide, scale_to_range
from ...engine.core.machine.jit import entry_point, kernel
from ...engine.core.machine.records import F32, I16, I32, I64, U16, Array, Record, array
from ...engine.core.search.history import SQUARES_MASK
from ..games.game import (
    NO_LABEL,
    TrainingGame,
    has_occurred,
    play,
    random_below,
)
from ..games.samples import Sample, write_sample
from ..labelling.labeller import (
    MATED,
    MAX_REST,
    MAX_SETTLING_PLIES,
    MAX_WANTED_LEAD,
    SHORTFALL_PER_PLY_OF_REST,
    appeal_of,
    has_rule,
    is_finished,
    percent_of_score,
    safest_from,
    winning_capture,
)
from ..labelling.stored_starts import begin_game
from ..labelling.teacher_network import POINTS_PER_PAWN

SIBLINGS = 8  # moves of one position whose samples are learnt from together
UNWANTED = -1.0  # the target of a sample that only fills its place

# The moves with the least delay are tried. It is in plies: those of a move's rest, and these.
RANDOM_DELAY, ESCAPE_DELAY, QUIET_DELAY, LOSING_DELAY, NEVER = 16, 8, 16, 28, 1000


class Seat(Record):
    """One game after another."""

    game: TrainingGame
    turn: I64
    wanted_lead: I64
    resting_until: Array[Array[I32]] = array(2, SQUARES_MASK + 1)  # [side][origin and target]
    delays: Array[I16] = array(MAX_MOVES)
    squares_of_piece: Array[I64] = array(PIECES)


class Attempt(Record):
    move: I32  # NO_MOVE if there are too few
    sign: I32  # turns its sample's score into the move's; 0 if the score is known without
    known_score: I32
    is_progress: bool
    line: Array[Position] = array(2)
    replies: Array[U16] = array(MAX_MOVES)


@kernel
def next_game(seat: Seat, starts: Array[Sample], start_count: int) -> None:
    begin_game(seat.game, starts, start_count, seat.squares_of_piece)
    seat.wanted_lead = random_below(seat.game, MAX_WANTED_LEAD)
    seat.turn += MAX_REST  # which ends every move's rest


@kernel
def score_of(attempt: Attempt, sample_score: float) -> int:
    return attempt.sign * int(sample_score) if attempt.sign else attempt.known_score


@kernel
def play_best(seat: Seat, attempts: Array[Attempt], scores: Array[F32], at: int, end: int) -> bool:
    """Play one of the moves that were tried. Does the game go on?"""
    game, chosen, best_appeal, best_score = seat.game, -1, 3 * MATED, MATED
    for index in range(at, end):
        score = score_of(attempts[index], scores[index])
        if score != NO_LABEL:
            appeal = appeal_of(game, seat.wanted_lead, score, attempts[index].is_progress)
            best_score = max(best_score, score)
            if appeal > best_appeal:
                chosen, best_appeal = index, appeal
    if chosen < 0:
        return False
    resting_until = seat.resting_until[game.position.side]
    for index in range(at, end):
        shortfall = best_score - score_of(attempts[index], scores[index])
        rest = min(divide(shortfall, SHORTFALL_PER_PLY_OF_REST), MAX_REST)
        resting_until[attempts[index].move & SQUARES_MASK] = seat.turn + rest
    play(game, attempts[chosen].move, NO_LABEL)
    return not is_finished(game, -score_of(attempts[chosen], scores[chosen]))


@kernel
def pick_moves(seat: Seat, attempts: Array[Attempt], at: int, end: int) -> None:
    game, position, delays = seat.game, seat.game.position, seat.delays
    for index in range(game.legal_count):
        move, delay = game.legal[index], random_below(game, RANDOM_DELAY)
        if not is_tactical(position, move):
            rest = seat.resting_until[position.side][move & SQUARES_MASK] - seat.turn
            origin = origin_of(move)
            is_escape = position.lesser_threats[type_of(position.board[origin])] & bit(origin)
            delay += ESCAPE_DELAY if is_escape else QUIET_DELAY + max(rest, 0)
        delays[index] = delay if gains_at_least(position, move, 0) else delay + LOSING_DELAY
    for place in range(at, end):
        soonest, least = -1, NEVER
        for index in range(game.legal_count):
            if delays[index] < least:
                soonest, least = index, delays[index]
        attempts[place].move = NO_MOVE
        if soonest >= 0:
            attempts[place].move, delays[soonest] = game.legal[soonest], NEVER


@entry_point
def take_turns(
    first: int,
    end: int,
    seats: Array[Seat],
    attempts: Array[Attempt],
    scores: Array[F32],
    tries: int,
    starts: Array[Sample],
    start_count: int,
) -> None:
    """Each seat has `tries` attempts in a row, and a score for the sample of each."""
    for index in range(first, end):
        seat, at = seats[index], index * tries
        if not (seat.turn and play_best(seat, attempts, scores, at, at + tries)):
            next_game(seat, starts, start_count)
        seat.turn += 1
        pick_moves(seat, attempts, at, at + tries)


@kernel
def reply_to(position: Position, replies: Array[U16]) -> int:
    """As `forcing_reply`. The threads of one game cannot share its dice, so the key is used."""
    find_threats(position)
    count = generate_tactical(position, replies, 0)
    capture = winning_capture(position, replies, count)
    if capture != NO_MOVE or not position.checkers:
        return capture
    count = generate_quiet(position, replies, count)
    return safest_from(position, replies, count, scale_to_range(position.key, count))


@kernel
def settle(game: TrainingGame, attempt: Attempt) -> int:
    """How many forcing replies follow the move, or -1 if it leads nowhere."""
    if attempt.move == NO_MOVE:
        return -1
    line = attempt.line
    make_move(game.position, attempt.move, line[0])
    attempt.is_progress = line[0].halfmove_clock == 0
    if has_occurred(game, line[0].key, game.ply):
        return -1
    for ply in range(MAX_SETTLING_PLIES):
        reply = reply_to(line[ply & 1], attempt.replies)
        if reply == NO_MOVE:
            return ply
        make_move(line[ply & 1], reply, line[~ply & 1])
    return -1


@entry_point
def settle_attempts(
    first: int,
    end: int,
    seats: Array[Seat],
    attempts: Array[Attempt],
    tries: int,
    samples: Array[Sample],
    worth_of_point: Array[F32],
) -> None:
    """Give each attempt a sample, and say how many centipawns the teacher's point is there."""
    for index in range(first, end):
        game, attempt = seats[divide(index, tries)].game, attempts[index]
        replies = settle(game, attempt)
        position = game.position if replies < 0 else attempt.line[replies & 1]
        sign, target = 1 if replies & 1 else -1, UNWANTED
        if replies < 0:
            attempt.sign, attempt.known_score = 0, NO_LABEL
        elif position.checkers or is_dead(position):
            attempt.sign, attempt.known_score = 0, sign * MATED if position.checkers else 0
        else:
            attempt.sign, target = sign, UNWANTED if has_rule(position) else 0.0
        write_sample(samples[index], position, target)
        worth_of_point[index] = percent_of_score(position) / POINTS_PER_PAWN
