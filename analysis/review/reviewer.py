"""Reviews one game: a score for every move, and a verdict on the bad ones."""

from collections.abc import Callable
from dataclasses import replace

import chess
import chess.pgn
from chess.engine import Cp, Mate, PovScore, Score

from ...engine.core.scores import FIFTY_MOVES
from ...formats.notation import winning_chances
from ...openings.names import OpeningNames, load_names
from .analyst import Analyst, Assessment
from .judgement import LEAST_LOSS, Verdict, chances_lost, judge
from .reasons import TRUSTED_PLIES, reason_for
from .reviewed import Review, ReviewedMove

GOOD_MOVES = 4  # at most
# An only move keeps at least these chances, and the next best would be a mistake that leaves doubt.
LEAST_CHANCES_KEPT, MOST_CHANCES_OTHERWISE = 0.3, 0.7


def review_game(
    game: chess.pgn.Game,
    analyst: Analyst,
    names: OpeningNames | None = None,
    on_move: Callable[[], object] = lambda: None,
) -> Review:
    """Works from the last move to the first, so that the engine knows what each move led to."""
    board = game.end().board()
    eco, opening = _opening(game.headers, board, names)
    analyst.new_game()
    claimed_draw = board.is_repetition() or board.is_fifty_moves()
    after = Assessment(Cp(0), ()) if claimed_draw else _assess(board, analyst)

    moves = []
    for node in reversed(game.mainline()):
        played = _seen_before(board.pop(), after)
        score = PovScore(after.score, not board.turn)
        after = _best_line(board, played, analyst)
        moves.append(replace(_reviewed(board, played, after, score, analyst), clock=_clock(node)))
        on_move()
    return Review(game, eco, opening, PovScore(after.score, board.turn), tuple(moves[::-1]))


def _opening(
    tags: chess.pgn.Headers, end: chess.Board, names: OpeningNames | None
) -> tuple[str, str]:
    """The user's table comes before the game's own tags, and they before our short table."""
    eco, name = (tags.get(tag, "").strip("? ") for tag in ("ECO", "Opening"))
    found = None if end.chess960 else (names or load_names()).of_game(end)
    return (found.eco, found.name) if found and (names or not name) else (eco, name)


def _clock(node: chess.pgn.ChildNode) -> float | None:
    try:
        return node.clock()
    except (OverflowError, ValueError):  # hundreds of digits
        return None


def _reviewed(
    board: chess.Board, played: Assessment, best: Assessment, score: PovScore, analyst: Analyst
) -> ReviewedMove:
    move, own_score = played.pv[0], PovScore(played.score, board.turn)
    plain = ReviewedMove(
        board=board.copy(stack=False), move=move, score=score, best_score=own_score
    )
    if not move or not best.pv:
        return plain
    if best.pv[0] == move:
        return replace(plain, is_only_move=_is_only_move(board, played, analyst))
    bettered = replace(
        plain, best_score=PovScore(best.score, board.turn), better_line=best.pv[:TRUSTED_PLIES]
    )
    if not (verdict := judge(best.score, played.score)):
        return bettered
    return replace(
        bettered,
        verdict=verdict,
        refutation=played.pv[1 : TRUSTED_PLIES + 1],
        reason=reason_for(board, best, played),
        good_moves=_good_moves(board, best, move, analyst),
    )


def _good_moves(
    board: chess.Board, best: Assessment, error: chess.Move, analyst: Analyst
) -> tuple[chess.Move, ...]:
    """So that a player who tries again is not told off for a move that is just as good."""
    lines = analyst.best_lines(_for_engine(board), GOOD_MOVES)
    standard = max(best.score, lines[0].score)
    others = [line.pv[0] for line in lines if not judge(standard, line.score)]
    return (best.pv[0], *(move for move in others if move not in (best.pv[0], error)))


def _is_only_move(board: chess.Board, played: Assessment, analyst: Analyst) -> bool:
    move = played.pv[0]
    if winning_chances(played.score) < LEAST_CHANCES_KEPT or _is_obvious(board, move):
        return False

    def rivals_fail(glance: bool, least_loss: float) -> bool:
        lines = analyst.best_lines(_for_engine(board), 2, glance)
        return (
            len(lines) == 2
            and lines[0].pv[0] == move
            and winning_chances(lines[1].score) <= MOST_CHANCES_OTHERWISE
            and chances_lost(min(played.score, lines[0].score), lines[1].score) >= least_loss
        )

    suspect, proof = LEAST_LOSS[Verdict.INACCURACY], LEAST_LOSS[Verdict.MISTAKE]
    return rivals_fail(True, suspect) and rivals_fail(False, proof)


def _is_obvious(board: chess.Board, move: chess.Move) -> bool:
    """Nobody wants praise for taking back, for taking what hangs, or for getting out of check."""
    if board.is_check():
        return True
    taker, taken = board.piece_type_at(move.from_square), board.piece_type_at(move.to_square)
    if not (taker and taken):
        return False
    return (
        taken >= taker
        or not board.is_attacked_by(not board.turn, move.to_square)
        or (bool(board.move_stack) and board.peek().to_square == move.to_square)
    )


def _best_line(board: chess.Board, played: Assessment, analyst: Analyst) -> Assessment:
    """The best line from this position, which may well be the one that was played."""
    rival, move = _assess(board, analyst), played.pv[0]
    if not move or not rival.pv:
        return rival
    if judge(rival.score, played.score):
        # The move played has had a search to itself, and turned out badly. That may be trouble
        # which every move shares, so before blaming the player, look as hard at another.
        if rival.pv[0] == move:
            lines = analyst.best_lines(_for_engine(board), 2)
            rival = next((line for line in lines if line.pv[0] != move), rival)
        board.push(rival.pv[0])
        rival = _seen_before(rival.pv[0], _assess(board, analyst))
        board.pop()
    return played if rival.pv[0] == move or played.score >= rival.score else rival


def _assess(board: chess.Board, analyst: Analyst) -> Assessment:
    if board.is_checkmate():
        return Assessment(Mate(0), ())
    if board.is_stalemate() or board.is_insufficient_material():
        return Assessment(Cp(0), ())
    return analyst.best_lines(_for_engine(board), 1)[0]


def _for_engine(board: chess.Board) -> chess.Board:
    """An engine needs the history only to see repetitions, and cannot take a null move in it."""
    recent = board.copy(stack=min(board.halfmove_clock, FIFTY_MOVES))
    return recent if all(recent.move_stack) else board.copy(stack=False)


def _seen_before(move: chess.Move, reply: Assessment) -> Assessment:
    """What a move is worth to its player, given what the position after it is to the opponent."""
    score: Score = -reply.score
    if (moves := score.mate()) is not None and score > Cp(0):
        score = Mate(moves + 1)
    return Assessment(score, (move, *reply.pv))
