"""Games that a teacher's network plays and labels, with no search, all in compiled code.

At each ply a few moves are tried. The captures that each allows are played out, and the teacher
scores the quiet position at the end. That one score is both a label and the way to choose the move.
So the positions are like those that a search asks about: a sound game, and then a doubtful move.
"""

from ...engine.core.board.bitboards import bit
from ...engine.core.board.movegen import generate_quiet, generate_tactical
from ...engine.core.board.moves import (
    MAX_MOVES,
    NO_MOVE,
    PIECES,
    QUEEN_PROMOTION,
    kind_of,
    target_of,
)
from ...engine.core.board.play import make_move
from ...engine.core.board.position import Position, is_dead, is_tactical, occupied
from ...engine.core.board.see import gains_at_least, value_on
from ...engine.core.board.threats import find_threats
from ...engine.core.eval.endgame import can_mate_bare_king
from ...engine.core.eval.pst import FIELD_MASK, FULL_PHASE
from ...engine.core.machine.intrinsics import divide, popcount
from ...engine.core.machine.jit import entry_point, kernel, large_kernel
from ...engine.core.machine.records import I16, I32, I64, U16, Array, Record, Ref, array
from ...engine.core.search.history import SQUARES_MASK
from ..games.game import (
    NO_LABEL,
    TrainingGame,
    adjudicate,
    has_occurred,
    play,
    random_below,
)
from ..games.samples import Sample, sigmoid, write_sample
from .stored_starts import begin_game, has_strayed
from .teacher_network import POINTS_PER_PAWN, Scorer, teacher_score

# Scores here are the teacher's centipawns.
MATED = -10_000
FULL_BOARD_PERCENT = 125  # a lead counts for this much more while there are pieces to use it
MAX_SETTLING_PLIES = 10
FEW_MEN, ENDING_PLIES_PER_MAN = 12, 4

# Which moves are tried. One that fell far short of the best is left alone for a while.
QUIET_ONE_IN, LOSING_ONE_IN = 3, 16
SHORTFALL_PER_PLY_OF_REST, MAX_REST = 2, 30

# Which is played. Without a search the players blunder, so few games would reach a close ending:
# in most games, a side that is ahead steers for a lead drawn from below MAX_WANTED_LEAD.
MAX_WANTED_LEAD = 300
NOISE = 8
IMPATIENCE = 4  # for a capture or a pawn move, for each ply since the last


class Labeller(Record):
    scorer: Scorer
    game: TrainingGame
    samples: Ref[Array[Sample]]
    starts: Ref[Array[Sample]]
    start_count: I64
    room: I64
    count: I64
    wanted_lead: I64
    resting_until: Array[Array[I16]] = array(2, SQUARES_MASK + 1)  # [side][origin and target]
    scores: Array[I32] = array(MAX_MOVES)  # of the legal moves; NO_LABEL if untried
    line: Array[Position] = array(MAX_SETTLING_PLIES + 1)
    replies: Array[U16] = array(MAX_MOVES)
    squares_of_piece: Array[I64] = array(PIECES)


@kernel
def winning_capture(position: Position, moves: Array[U16], count: int) -> int:
    """The largest of these captures that wins material, or that ends a check and loses none."""
    best, largest = NO_MOVE, -1
    for index in range(count):
        move, target = moves[index], target_of(moves[index])
        if value_on(position, target) > largest and (
            gains_at_least(position, move, 0 if position.checkers else 1)
            or (kind_of(move) == QUEEN_PROMOTION and not position.threats & bit(target))
        ):
            best, largest = move, value_on(position, target)
    return best


@kernel
def safest_from(position: Position, moves: Array[U16], count: int, start: int) -> int:
    """The first move from `start`, going round, that loses nothing; or else the last."""
    move = NO_MOVE
    for index in range(count):
        move = moves[(start + index) % count]
        if gains_at_least(position, move, 0):
            break
    return move


@kernel
def forcing_reply(labeller: Labeller, position: Position) -> int:
    """A winning capture, or else some way out of a check, if there is one."""
    find_threats(position)
    count = generate_tactical(position, labeller.replies, 0)
    capture = winning_capture(position, labeller.replies, count)
    if capture != NO_MOVE or not position.checkers:
        return capture
    count = generate_quiet(position, labeller.replies, count)
    return safest_from(position, labeller.replies, count, random_below(labeller.game, count))


@kernel
def percent_of_score(position: Position) -> float:
    phase = min(position.worth & FIELD_MASK, FULL_PHASE)
    return 100 + (FULL_BOARD_PERCENT - 100) * phase / FULL_PHASE


@kernel
def has_rule(position: Position) -> bool:
    return can_mate_bare_king(position, 0) or can_mate_bare_king(position, 1)


@kernel
def label(labeller: Labeller, position: Position) -> int:
    """Score a quiet position, and keep it as a sample unless the engine has a rule for it."""
    if is_dead(position):
        return 0
    score = teacher_score(labeller.scorer, position) * percent_of_score(position) / POINTS_PER_PAWN
    if labeller.count < labeller.room and not has_rule(position):
        expected = sigmoid(score / labeller.game.scale)
        write_sample(labeller.samples[labeller.count], position, expected)
        labeller.count += 1
    return int(score)


@large_kernel
def try_move(labeller: Labeller, move: int) -> int:
    """The score of a move for the side that makes it, or NO_LABEL if it leads nowhere."""
    game, line = labeller.game, labeller.line
    make_move(game.position, move, line[0])
    if has_occurred(game, line[0].key, game.ply):
        return NO_LABEL
    for ply in range(MAX_SETTLING_PLIES):
        reply = forcing_reply(labeller, line[ply])
        if reply == NO_MOVE:
            score = MATED if line[ply].checkers else label(labeller, line[ply])
            return score if ply & 1 else -score
        make_move(line[ply], reply, line[ply + 1])
    return NO_LABEL


@kernel
def is_worth_trying(labeller: Labeller, move: int) -> bool:
    game, position = labeller.game, labeller.game.position
    if not is_tactical(position, move):
        is_resting = labeller.resting_until[position.side][move & SQUARES_MASK] > game.ply
        if is_resting or random_below(game, QUIET_ONE_IN):
            return False
    return gains_at_least(position, move, 0) or random_below(game, LOSING_ONE_IN) == 0


@kernel
def appeal_of(game: TrainingGame, wanted_lead: int, score: int, is_progress: bool) -> int:
    """How much a move with this score is wanted. Captures and pawn moves are progress."""
    appeal = score if game.plays_on else -abs(score - wanted_lead)
    if is_progress:
        appeal += IMPATIENCE * game.position.halfmove_clock
    return appeal + random_below(game, NOISE)


@large_kernel
def choose_move(labeller: Labeller, tries_all: bool) -> int:
    """Try moves, and return the place of the one to play among the legal ones, or -1."""
    game, scores = labeller.game, labeller.scores
    chosen, best_appeal, best_score = -1, 3 * MATED, MATED
    for index in range(game.legal_count):
        scores[index] = NO_LABEL
        if tries_all or is_worth_trying(labeller, game.legal[index]):
            scores[index] = try_move(labeller, game.legal[index])
        if scores[index] != NO_LABEL:
            is_progress = labeller.line[0].halfmove_clock == 0
            appeal = appeal_of(game, labeller.wanted_lead, scores[index], is_progress)
            best_score = max(best_score, scores[index])
            if appeal > best_appeal:
                chosen, best_appeal = index, appeal
    resting_until = labeller.resting_until[game.position.side]
    for index in range(game.legal_count):
        if scores[index] != NO_LABEL:
            rest = min(divide(best_score - scores[index], SHORTFALL_PER_PLY_OF_REST), MAX_REST)
            resting_until[game.legal[index] & SQUARES_MASK] = game.ply + rest
    return chosen


@kernel
def has_had_its_share(game: TrainingGame) -> bool:
    """Endings are long and hold little variety, so the fewer the men, the sooner they stop."""
    men = popcount(occupied(game.position))
    return men <= FEW_MEN and random_below(game, ENDING_PLIES_PER_MAN * (men - 2)) == 0


@kernel
def is_finished(game: TrainingGame, score: int) -> bool:
    return adjudicate(game, score) or has_had_its_share(game) or has_strayed(game, score)


@kernel
def play_one_game(labeller: Labeller) -> None:
    game = labeller.game
    begin_game(game, labeller.starts, labeller.start_count, labeller.squares_of_piece)
    labeller.wanted_lead = random_below(game, MAX_WANTED_LEAD)
    for side in range(2):
        for squares in range(SQUARES_MASK + 1):
            labeller.resting_until[side][squares] = 0
    while labeller.count < labeller.room:
        chosen = choose_move(labeller, False)
        if chosen < 0:
            chosen = choose_move(labeller, True)
        if chosen < 0:
            return
        play(game, game.legal[chosen], NO_LABEL)
        if is_finished(game, -labeller.scores[chosen]):
            return


@entry_point
def fill_samples(labeller: Labeller) -> int:
    """Play until there is no room for more samples. Returns the number of games."""
    labeller.count = games = 0
    while labeller.count < labeller.room:
        play_one_game(labeller)
        games += 1
    return games
