"""Reviews the games of a PGN file one at a time, and hands each to every output."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import chess

from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer, write_whole
from ...common.progress import advance, note, progress_bar
from ...common.table import format_table
from ...common.terminal import say
from ...formats.pgn import parse_game
from ...formats.pgn_games import GameText, split_games
from ...pages.viewer import page_start
from ...runners.sole_engine import EngineFailedError
from .analyst import Analyst
from .as_html import game_html
from .as_pgn import annotated_pgn, forget_earlier_review
from .as_text import review_text
from .review import Review, Summary, review_game, summary_rows


@dataclass(frozen=True)
class GamesToReview:
    name: str
    lines: Iterable[str]
    share_read: Callable[[], float] = lambda: 1.0


class _Output:
    """A file that only ever holds whole games. With no path, it takes nothing."""

    def __init__(self, path: Path | None, outputs: ExitStack) -> None:
        self._path = path
        self._file = outputs.enter_context(atomic_writer(path)) if path else None

    def __bool__(self) -> bool:
        return bool(self._path)

    def add(self, text: str) -> None:
        if self._file and self._path:
            write_whole(self._file, self._path, text.encode("utf-8", "replace"))


class FileReview:
    """`credit` says which engine made the review, and with what limits."""

    def __init__(self, source: GamesToReview, analyst: Analyst, credit: str) -> None:
        self.reviewed = 0
        self.skipped = 0
        self._source = source
        self._analyst = analyst
        self._credit = credit
        self._progress = progress_bar(None, "moves")
        self._totals: dict[str, Summary] = defaultdict(Summary)
        self._games_played: Counter[str] = Counter()

    def run(self, pgn: Path | None, html: Path | None) -> None:
        with self._progress, ExitStack() as outputs:
            self._pgn, self._html = _Output(pgn, outputs), _Output(html, outputs)
            self._html.add(page_start())
            try:
                for text in split_games(self._source.lines, self._keep_prose):
                    self._take(text)
            except BaseException:
                if self.reviewed and (pgn or html):
                    outputs.close()  # hours of finished games are worth keeping
                    note(f"Saved the finished games: {self.reviewed:,}.")
                raise
            if not self.reviewed:
                which = "no game that can be reviewed" if self.skipped else "no games"
                raise KeelbackError(f"{self._source.name} has {which}")
        if max(self._games_played.values()) > 1:
            say(
                f"All {self.reviewed:,} games\n\n{format_table(summary_rows(self._totals.items()))}"
            )

    def _keep_prose(self, _: int, line: str) -> None:
        """As a line that PGN readers pass over."""
        self._pgn.add(f"{line}\n" if line.startswith("%") else f"% {line}\n")

    def _take(self, text: GameText) -> None:
        try:
            review = self._review(text)
        except EngineFailedError:
            raise
        except KeelbackError as error:
            self.skipped += 1
            note(f"keelback: {text.place} is skipped: {error}")
            self._pgn.add(f"{text}\n\n")  # so that none is lost
            return

        # The page first: it shows the user's own comments, which annotating then adds to.
        if self._html:
            self._html.add(game_html(review, text.number, self._credit))
        if self._pgn:
            self._pgn.add(annotated_pgn(review, self._analyst.name))
        self.reviewed += 1
        for colour in chess.COLORS:
            self._totals[review.player(colour)].add(review, colour)
            self._games_played[review.player(colour)] += 1
        say(review_text(review, text.number))

    def _review(self, text: GameText) -> Review:
        def warn(message: str) -> None:
            note(f"keelback: game {text.number}: {message}")

        game = parse_game(text, null_moves=True, warn=warn)  # annotators pass to show a threat
        if replaced := forget_earlier_review(game):
            warn(f"this review replaces Lichess's verdicts, of which there were {replaced}")
        # The rest of the file probably has as many moves to the byte as the part read so far.
        known = self._progress.n + sum(1 for _ in game.mainline())
        self._progress.total = round(known / self._source.share_read())
        try:
            return review_game(
                game, self._analyst, lambda: advance(self._progress, text=f"game {text.number}")
            )
        finally:
            self._progress.clear()  # before the game is printed
