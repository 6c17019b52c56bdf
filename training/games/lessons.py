"""The compiled half of a game with a teacher: asking about a position, and using the answer.

Starting a search costs an engine more than a shallow search does. So one search scores several
moves, and each labels the position that it leads to; one of them is played.
"""

from ...engine.core.board.bitboards import WHITE, bit
from ...engine.core.board.moves import CASTLING, NO_MOVE, NO_PIECE, PROMOTION, kind_of, origin_of
from ...engine.core.board.play import castled_king, make_move
from ...engine.core.board.position import NO_SQUARE, Position, is_dead, is_tactical
from ...engine.core.machine.jit import entry_point, kernel, large_kernel, table
from ...engine.core.machine.records import I32, U8, U16, Array, Record, array
from .game import (
    ASIDE,
    MAX_ENTRIES_A_PLY,
    NO_LABEL,
    NO_RESULT,
    TrainingGame,
    adjudicate,
    has_occurred,
    play,
    random_below,
    start_game,
    write_entry,
)

MAX_LINES = MAX_ENTRIES_A_PLY
MAX_LABEL = 10_000  # anything beyond is a mate or a tablebase score
# The move played is the best after each score gains noise up to this share of the game's scale.
NOISE_DIVISOR = 12
# Shallow searches blunder, so left alone few games reach a level ending. To keep a game close, a
# side that is ahead steers for a lead drawn at random from below this many scales, and no more.
MAX_CLOSE_LEAD = 2
STEERED_IDLE_PLIES = 10  # a side that is content only shuffles, so such a game ends sooner

GAME_OVER, ILLEGAL_ANSWER = 0, -1

PIECE_LETTERS: Array[int] = table(list(b"PpNnBbRrQqKk"), "uint8")
CASTLING_LETTERS: Array[Array[int]] = table(
    [[7, ord("K")], [0, ord("Q")], [63, ord("k")], [56, ord("q")]]
)
SLASH, SPACE, DASH, ZERO, LETTER_A, LETTER_B, LETTER_W = b"/ -0abw"


class Lesson(Record):
    fen: Array[U8] = array(96)  # its first four fields
    # For each line of the answer: its move, its score, and the reply if it gave one. The moves
    # are as UCI spells them: castling has no kind, and names where the king lands.
    answer: Array[Array[I32]] = array(MAX_LINES, 3)
    moves: Array[U16] = array(MAX_LINES)
    labels: Array[I32] = array(MAX_LINES)
    keeps_close: bool
    wanted_lead: I32


@kernel
def append(text: Array[U8], length: int, letter: int) -> int:
    text[length] = letter
    return length + 1


@large_kernel
def write_fen(position: Position, text: Array[U8]) -> int:
    length = 0
    for rank in range(7, -1, -1):
        empty = 0
        for square in range(8 * rank, 8 * rank + 8):
            piece = position.board[square]
            if piece == NO_PIECE:
                empty += 1
                length = append(text, length - 1 if empty > 1 else length, ZERO + empty)
            else:
                empty = 0
                length = append(text, length, PIECE_LETTERS[piece])
        length = append(text, length, SLASH if rank else SPACE)
    length = append(text, length, LETTER_W if position.side == WHITE else LETTER_B)
    length = append(text, length, SPACE)
    for right in range(4):
        if position.castling & bit(CASTLING_LETTERS[right][0]):
            length = append(text, length, CASTLING_LETTERS[right][1])
    if not position.castling:
        length = append(text, length, DASH)
    length = append(text, length, SPACE)
    if position.en_passant == NO_SQUARE:
        return append(text, length, DASH)
    length = append(text, length, LETTER_A + (position.en_passant & 7))
    return append(text, length, ZERO + 1 + (position.en_passant >> 3))


@kernel
def find_legal(game: TrainingGame, spelt: int) -> int:
    for index in range(game.legal_count):
        move = game.legal[index]
        spelling = move if kind_of(move) > PROMOTION else move & 4095
        if kind_of(move) == CASTLING:
            spelling = origin_of(move) | castled_king(origin_of(move), move >> 6 & 63) << 6
        if spelling == spelt:
            return move
    return NO_MOVE


@kernel
def is_worth_learning(position: Position, score: int, reply: int) -> bool:
    """A static evaluation cannot see a tactic, so it learns only from quiet positions."""
    is_quiet = not position.checkers and (reply == NO_MOVE or not is_tactical(position, reply))
    return is_quiet and abs(score) <= MAX_LABEL and not is_dead(position)


@entry_point
def begin_lesson(game: TrainingGame, lesson: Lesson) -> int:
    """Start a game. Returns the length of the FEN to ask about."""
    start_game(game)
    if lesson.keeps_close:
        lesson.wanted_lead = random_below(game, MAX_CLOSE_LEAD * game.scale)
    return write_fen(game.position, lesson.fen)


@entry_point
def take_answer(game: TrainingGame, lesson: Lesson, lines: int) -> int:
    """Label and play. Returns the length of the next FEN, or GAME_OVER, or ILLEGAL_ANSWER."""
    chosen, best_appeal = 0, -2 * MAX_LABEL
    is_steered = lesson.keeps_close and not game.plays_on
    for line in range(lines):
        move, score = find_legal(game, lesson.answer[line][0]), lesson.answer[line][1]
        if move == NO_MOVE:
            return ILLEGAL_ANSWER
        make_move(game.position, move, game.after)
        is_new = not has_occurred(game, game.after.key, game.ply)
        is_useful = is_new and is_worth_learning(game.after, score, lesson.answer[line][2])
        lesson.moves[line], lesson.labels[line] = move, -score if is_useful else NO_LABEL
        # The teacher is not told the game's history, so avoiding repetition falls to us.
        appeal = -abs(score - lesson.wanted_lead) if is_steered else score
        appeal += random_below(game, game.scale // NOISE_DIVISOR + 1)
        if is_new and appeal > best_appeal:
            chosen, best_appeal = line, appeal

    for line in range(lines):
        if line != chosen and lesson.labels[line] != NO_LABEL:
            write_entry(game, lesson.moves[line] | ASIDE, lesson.labels[line])
    play(game, lesson.moves[chosen], lesson.labels[chosen])
    is_idle = is_steered and game.position.halfmove_clock >= STEERED_IDLE_PLIES
    if is_idle or adjudicate(game, -lesson.answer[chosen][1]):
        if is_steered:
            game.words[1] = NO_RESULT
        return GAME_OVER
    return write_fen(game.position, lesson.fen)
