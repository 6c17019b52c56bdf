"""A played game as PGN, with the comments that tools for engine games expect."""

import datetime
import re
from collections.abc import Sequence
from dataclasses import dataclass

import chess
import chess.pgn
from chess.engine import Cp, Mate, Score

from ...formats.comments import set_comments
from ...formats.pgn_export import game_text
from ...openings.names import OpeningNames
from .game import Fixture, PlayedGame, PlayedMove

DEFAULT_EVENT = "Keelback match"
EXTRAS = {"nodes": "n", "seldepth": "sd", "nps": "nps", "pv": "pv"}  # with fastchess's labels

_SCORE = re.compile(r"([-+])(?:M(\d+)|(\d+\.\d+))/")


@dataclass(frozen=True)
class PgnStyle:
    names: OpeningNames
    event: str = DEFAULT_EVENT
    site: str = "?"
    extras: Sequence[str] = ()


def to_pgn(played: PlayedGame, style: PgnStyle) -> str:
    fixture, verdict = played.fixture, played.verdict
    board = fixture.start.board()
    for move in played.moves:
        board.push(move.move)

    game = chess.pgn.Game()
    game.setup(board.root())
    tags = {
        "Event": style.event,
        "Site": style.site,
        "Date": datetime.date.today().strftime("%Y.%m.%d"),
        "Round": str(fixture.number),
        "White": fixture.white.name,
        "Black": fixture.black.name,
        "Result": verdict.result,
        "Termination": verdict.termination,
        "PlyCount": str(len(board.move_stack)),
        **_limit_tags(fixture),
    }
    if opening := style.names.of_game(board):
        tags |= {"ECO": opening.eco or "?", "Opening": opening.name}
    game.headers.update({name: _plain(value) for name, value in tags.items()})

    comments = ["book"] * len(fixture.start.moves)
    comments += [_comment(move, style.extras) for move in played.moves]
    ending = _plain(verdict.reason)
    node: chess.pgn.GameNode = game
    for ply, (move_made, comment) in enumerate(zip(board.move_stack, comments, strict=True), 1):
        is_last = ply == len(comments)
        node = node.add_variation(move_made, comment=f"{comment}, {ending}" if is_last else comment)
    if not comments:
        set_comments(game, [ending])
    return game_text(game)


def score_in(comment: str) -> Score | None:
    """The mover's, from a comment of ours."""
    if not (found := _SCORE.match(comment)):
        return None
    sign = 1 if found[1] == "+" else -1
    return (
        Mate(sign * ((int(found[2]) + 1) // 2))
        if found[2]
        else Cp(sign * round(100 * float(found[3])))
    )


def final_epd(game: chess.pgn.Game) -> str:
    tags, board = game.headers, game.end().board()
    name = f"{tags['Round']}. {tags['White']} - {tags['Black']}"
    counters = f"hmvc {board.halfmove_clock}; fmvn {board.fullmove_number};"
    return f'{board.epd()} {counters} id "{name}"; c0 "{tags["Result"]}";\n'


def _limit_tags(fixture: Fixture) -> dict[str, str]:
    white, black = fixture.white.limits, fixture.black.limits
    if white.clock == black.clock:
        tags = {"TimeControl": str(white.clock or "-")}
    else:
        tags = {
            "WhiteTimeControl": str(white.clock or "-"),
            "BlackTimeControl": str(black.clock or "-"),
        }
    for side, limits in (("White", white), ("Black", black)):
        if limits.movetime or limits.nodes or limits.depth:
            tags[f"{side}Limits"] = str(limits)
    return tags


def _comment(played: PlayedMove, extras: Sequence[str]) -> str:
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
    for name, label in EXTRAS.items():
        if name in extras and (value := getattr(thought, name)) not in (None, ""):
            words.append(f'{label}="{value}"' if name == "pv" else f"{label}={value}")
    if played.clock is not None:
        minutes, seconds = divmod(round(played.clock, 3), 60)
        words.append(f"[%clk {minutes // 60:.0f}:{minutes % 60:02.0f}:{seconds:06.3f}]")
    return " ".join(words)


def _plain(text: str) -> str:
    """Names and engines' output must not end a tag or a comment, whoever reads the file."""
    text = text.translate(str.maketrans('"\\{}[]', "'/()()"))
    return re.sub(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]+", " ", text)
