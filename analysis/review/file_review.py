"""Reviews the games of a PGN file one at a time, and hands each to every output."""

from collections import Counter, defaultdict
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import chess

from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer
from ...common.progress import advance, note, progress_bar
from ...common.table import format_table
from ...common.terminal import say
from ...common.textfile import TextFile
from ...formats.pgn import GameText, parse_game, split_games
from ...runners.sole_engine import EngineFailedError
from .analyst import Analyst
from .as_html import game_html, page_start
from .as_pgn import annotated_pgn, forget_earlier_review
from .as_text import review_text
from .review import Review, Summary, review_game, summary_rows


class FileReview:
    """`credit` says which engine made the review, and with what limits."""

    def __init__(self, source: TextFile, analyst: Analyst, credit: str) -> None:
        self.reviewed = 0
        self.skipped = 0
        self._source = source
        self._analyst = analyst
        self._credit = credit
        self._progress = progress_bar(None, "moves")
        self._totals: dict[str, Summary] = defaultdict(Summary)
        self._games_played: Counter[str] = Counter()
        self._pgn: BinaryIO | None = None
        self._html: BinaryIO | None = None

    def run(self, pgn: Path | None, html: Path | None) -> None:
        with self._progress, ExitStack() as outputs:
            self._pgn = outputs.enter_context(atomic_writer(pgn)) if pgn else None
            self._html = outputs.enter_context(atomic_writer(html)) if html else None
            _write(self._html, page_start())
            try:
                for text in split_games(self._source):
                    self._take(text)
            except (KeyboardInterrupt, KeelbackError, BrokenPipeError):
                if self.reviewed and (pgn or html):
                    outputs.close()  # hours of finished games are worth keeping
                    note(f"Saved the finished games: {self.reviewed:,}.")
                raise
            if not self.reviewed:
                which = "no game that can be reviewed" if self.skipped else "no games"
                raise KeelbackError(f"{self._source.path} has {which}")
        if max(self._games_played.values()) > 1:
            say(
                f"All {self.reviewed:,} games\n\n{format_table(summary_rows(self._totals.items()))}"
            )

    def _take(self, text: GameText) -> None:
        try:
            review = self._review(text)
        except EngineFailedError:
            raise
        except KeelbackError as error:
            self.skipped += 1
            note(f"keelback: {text.place} is skipped: {error}")
            _write(self._pgn, f"{text.tags}\n\n{text.moves}\n\n".lstrip())  # so that none is lost
            return

        # The page first: it shows the user's own comments, which annotating then adds to.
        if self._html:
            _write(self._html, game_html(review, text.number, self._credit))
        if self._pgn:
            _write(self._pgn, annotated_pgn(review, self._analyst.name))
        self.reviewed += 1
        for colour in chess.COLORS:
            self._totals[review.player(colour)].add(review, colour)
            self._games_played[review.player(colour)] += 1
        say(review_text(review, text.number))

    def _review(self, text: GameText) -> Review:
        game = parse_game(text, null_moves=True)  # annotators use them to show a threat
        forget_earlier_review(game)
        # The rest of the file probably has as many moves to the byte as the part read so far.
        known = self._progress.n + sum(1 for _ in game.mainline())
        self._progress.total = round(known / self._source.share_read)
        try:
            return review_game(
                game, self._analyst, lambda: advance(self._progress, text=f"game {text.number}")
            )
        finally:
            self._progress.clear()  # before the game is printed


def _write(file: BinaryIO | None, text: str) -> None:
    if file:
        file.write(text.encode("utf-8", "replace"))
