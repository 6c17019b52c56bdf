"""A played game as PGN, with the comments that tools for engine games expect."""

import datetime
import re

import chess
import chess.pgn

from ...formats.comments import set_comments
from ...formats.pgn_export import game_text
from ...openings.names import OpeningNames
from .game import Fixture, PlayedGame, PlayedMove


def to_pgn(played: PlayedGame, names: OpeningNames) -> str:
    fixture, verdict = played.fixture, played.verdict
    board = fixture.start.board()
    for move in played.moves:
        board.push(move.move)

    game = chess.pgn.Game()
    game.setup(board.root())
    tags = {
        "Event": "Keelback match",
        "Date": datetime.date.today().strftime("%Y.%m.%d"),
        "Round": str(fixture.number),
        "White": fixture.white.name,
        "Black": fixture.black.name,
        "Result": verdict.result,
        "Termination": verdict.termination,
        "PlyCount": str(len(board.move_stack)),
        **_limit_tags(fixture),
    }
    if opening := names.of_game(board):
        tags |= {"ECO": opening.eco or "?", "Opening": opening.name}
    game.headers.update({name: _plain(value) for name, value in tags.items()})

    comments = ["book"] * len(fixture.start.moves) + [_comment(move) for move in played.moves]
    ending = _plain(verdict.reason)
    node: chess.pgn.GameNode = game
    for ply, (move_made, comment) in enumerate(zip(board.move_stack, comments, strict=True), 1):
        is_last = ply == len(comments)
        node = node.add_variation(move_made, comment=f"{comment}, {ending}" if is_last else comment)
    if not comments:
        set_comments(game, [ending])
    return game_text(game)


def _limit_tags(fixture: Fixture) -> dict[str, str]:
    white, black = fixture.white.limits, fixture.black.limits
    if white.tc == black.tc:
        tags = {"TimeControl": str(white.tc or "-")}
    else:
        tags = {"WhiteTimeControl": str(white.tc or "-"), "BlackTimeControl": str(black.tc or "-")}
    for side, limits in (("White", white), ("Black", black)):
        if limits.movetime or limits.nodes or limits.depth:
            tags[f"{side}Limits"] = str(limits)
    return tags


def _comment(played: PlayedMove) -> str:
    """`+0.25/12 0.310s [%clk 0:00:09.790]`, with the score for the side that moved."""
    thought = played.thought
    words = [f"{thought.seconds:.3f}s"]
    if thought.score is not None:
        mate = thought.score.mate()
        if mate is None:
            score = f"{thought.score.score(mate_score=0) / 100:+.2f}"
        else:
            # Cute Chess and fastchess count the distance to mate in plies.
            score = f"+M{2 * mate - 1}" if mate > 0 else f"-M{-2 * mate}"
        words.insert(0, f"{score}/{thought.depth or 0}")
    if played.clock is not None:
        minutes, seconds = divmod(round(played.clock, 3), 60)
        words.append(f"[%clk {minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}]")
    return " ".join(words)


def _plain(text: str) -> str:
    """Names and engines' output must not end a tag or a comment, whoever reads the file."""
    text = text.translate(str.maketrans('"\\{}[]', "'/()()"))
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text)
