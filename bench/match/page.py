"""A match as a web page: the table, the Elo plot, and the games on the review's board."""

from collections.abc import Iterable, Iterator
from itertools import islice

import chess
import chess.pgn
from chess.engine import Cp, Score

from ...formats.comments import comments_of
from ...pages import viewer
from . import report
from .game_pgn import score_in
from .match import Match
from .plot import elo_curve, title_of, vertical_range

MAX_GAMES = 5000  # at about 20 kB each
WIDTH, HEIGHT, LEFT, INSET = 600, 200, 56, 18  # of the plot


def page_pieces(match: Match, games: Iterable[chess.pgn.Game], event: str) -> Iterator[str]:
    table = viewer.table_html(report.cross_table(match))
    remarks = report.head_to_head(match)[1:] if len(match.names) == 2 else []
    remarks += report.conduct(match)
    if len(match.standings.finished) > MAX_GAMES:
        remarks.append(f"Only the first {MAX_GAMES:,} games are on this page.")
    text = viewer.text_html("\n".join(remarks))
    yield viewer.page_start(
        f'<section id="event"><h1>{viewer.text_html(event)}</h1>'
        f'<div class="card">{table}<pre>{text}</pre></div>{_plot(match)}</section>'
    )
    yield from map(_game, islice(games, MAX_GAMES))


def _plot(match: Match) -> str:
    curve = list(elo_curve(match.standings.history))
    if len(curve) < 2:
        return ""
    bottom, top = vertical_range(curve)
    last_games, last_elo, *_ = curve[-1]

    def y(elo: float) -> float:
        share = (min(max(elo, bottom), top) - bottom) / (top - bottom)
        return round(HEIGHT - INSET - share * (HEIGHT - 2.5 * INSET), 1)

    def points(column: int, step: int = 1) -> str:
        scale = (WIDTH - LEFT - INSET) / last_games
        return " ".join(f"{LEFT + row[0] * scale:.1f},{y(row[column])}" for row in curve[::step])

    labels = "".join(
        f'<text x="{LEFT - 6}" y="{y(elo) + 4}" text-anchor="end">{elo:+.0f}</text>'
        for elo in (bottom, top)
    )
    title = viewer.text_html(f"{title_of(match)}: Elo {last_elo:+.1f}, and its 95% interval")
    return (
        f'<svg class="card" viewBox="0 0 {WIDTH} {HEIGHT}" role="img" aria-label="{title}">'
        f'<polygon points="{points(2)} {points(3, -1)}"/><polyline points="{points(1)}"/>'
        f'<line x1="{LEFT}" x2="{WIDTH - INSET}" y1="{y(0)}" y2="{y(0)}"/>{labels}'
        f'<text x="{LEFT}" y="{INSET}">{title}</text>'
        f'<text x="{WIDTH - INSET}" y="{HEIGHT - 4}" text-anchor="end">{last_games:,} games</text>'
        "</svg>"
    )


def _game(game: chess.pgn.Game) -> str:
    tags, board = game.headers, game.board()
    score: Score = Cp(0)
    start = viewer.start_fields(board) | viewer.score_fields(score)
    positions = [start | {"score": "", "comment": " ".join(comments_of(game))}]
    for node in game.mainline():
        comment = " ".join(comments_of(node))
        if (own := score_in(comment)) is not None:
            score = own if board.turn == chess.WHITE else -own
        fields = viewer.move_fields(board, node.move) | viewer.score_fields(score)
        positions.append(fields | {"comment": comment} | ({"score": ""} if own is None else {}))
        board.push(node.move)
    title = f"{tags['White']} vs {tags['Black']}, {tags['Result']}"
    details = [f"Game {tags['Round']}", tags.get("Opening", ""), tags.get("Termination", "")]
    fields = {
        "title": title,
        "details": " · ".join(filter(None, details)),
        "credit": "Each score is for White, by the engine that made the move.",
        "positions": positions,
    }
    return viewer.game_script(f"{tags['Round']}. {title}", fields)
