"""Reviews the games of PGN files, several at once, and hands each to every output in order."""

from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import chess

from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer, write_whole
from ...common.progress import advance, note, progress_bar
from ...common.terminal import say
from ...engine.turns import CTRL_C_POLL
from ...formats.pgn import parse_game
from ...formats.pgn_games import GameText, split_games
from ...formats.tags import parse_tags
from ...openings.names import OpeningNames
from ...runners.sole_engine import EngineFailedError
from .outputs.as_pgn import forget_earlier_review
from .outputs.as_text import review_text, totals_text
from .outputs.output import Form, NumberedReview
from .panel import Panel
from .report import Totals
from .reviewed import Review, player_name
from .reviewer import review_game
from .selection import Selection

GAMES_AHEAD = 8  # for each analyst, so that one long game does not idle the others
NAMES_SUGGESTED = 5


@dataclass(frozen=True)
class GamesToReview:
    name: str
    lines: Iterable[str]
    size: int = 1
    share_read: Callable[[], float] = lambda: 1.0


class FileReview:
    """Games are numbered through all the files."""

    def __init__(self, panel: Panel, selection: Selection, names: OpeningNames | None) -> None:
        self.totals, self.skipped = Totals(selection.player), 0
        self._panel, self._selection, self._names = panel, selection, names
        self._progress = progress_bar(None, "moves")
        self._moves_read = self._games_read = 0
        self._other_players: Counter[str] = Counter()
        # What is still to be written, in order: the review that it waits for, and how to write it.
        self._queue: deque[tuple[Future[Review] | None, Callable[[], None]]] = deque()

    def run(self, sources: Sequence[GamesToReview], forms: dict[Path, Form]) -> None:
        """A file only ever holds whole games."""
        with self._progress, ExitStack() as files:
            self._outputs = [
                (files.enter_context(atomic_writer(path)), path, form)
                for path, form in forms.items()
            ]
            self._write(lambda form: form.start())
            try:
                self._review_all(sources)
            except BaseException:
                if self.totals.games and forms:  # hours of finished games are worth keeping
                    with suppress(KeelbackError):
                        self._write(lambda form: form.end(self.totals))
                    files.close()
                    note(f"Saved the finished games: {self.totals.games:,}.")
                raise
            if not self.totals.games:
                raise KeelbackError(self._why_none(", ".join(each.name for each in sources)))
            self._write(lambda form: form.end(self.totals))
        if self.totals.games > 1:
            say(totals_text(self.totals))

    def _review_all(self, sources: Sequence[GamesToReview]) -> None:
        try:
            for place, text in self._chosen(sources):
                self._begin(place, text, _share_read(sources))
                self._catch_up(GAMES_AHEAD * self._panel.size)
        except KeelbackError as error:
            if not isinstance(error, EngineFailedError):  # a file is damaged from here on
                self._catch_up(0)
            raise
        self._catch_up(0)

    def _chosen(self, sources: Sequence[GamesToReview]) -> Iterator[tuple[str, GameText]]:
        for source in sources:
            for text in split_games(source.lines, self._keep_prose):
                self._games_read += 1
                if self._selection.has(self._games_read) and self._has_the_player(text):
                    where = f"{source.name}, " * (len(sources) > 1) + f"line {text.line}"
                    yield f"game {self._games_read} ({where})", text
                if self._selection.ends_at(self._games_read):
                    return

    def _has_the_player(self, text: GameText) -> bool:
        try:
            tags = parse_tags(text.tags)
        except KeelbackError:
            return True  # so that it is reported
        if self._selection.sides(tags):
            return True
        self._other_players.update(player_name(tags, colour) for colour in chess.COLORS)
        return False

    def _begin(self, place: str, text: GameText, share_read: float) -> None:
        number = self._games_read

        def warn(message: str) -> None:
            note(f"keelback: game {number}: {message}")

        try:
            game = parse_game(text, null_moves=True, warn=warn)  # annotators pass to show a threat
        except KeelbackError as error:
            self._queue.append((None, partial(self._skip, place, text, error)))
            return
        if replaced := forget_earlier_review(game):
            warn(f"this review replaces Lichess's verdicts, of which there were {replaced}")
        # The rest of the files probably has as many moves to the byte as the part read so far.
        self._moves_read += sum(1 for _ in game.mainline())
        self._progress.total = round(self._moves_read / share_read)
        on_move = partial(advance, self._progress, text=f"game {number}")
        future = self._panel.submit(partial(review_game, game, names=self._names, on_move=on_move))
        self._queue.append((future, partial(self._finish, future, number, place, text)))

    def _catch_up(self, most_left: int) -> None:
        while self._queue:
            future, write = self._queue[0]
            if future is None or future.done():
                self._queue.popleft()
                write()
            elif len(self._queue) > most_left:
                wait([future], CTRL_C_POLL)
            else:
                return

    def _finish(self, future: Future[Review], number: int, place: str, text: GameText) -> None:
        try:
            review = future.result()
        except EngineFailedError:
            raise
        except KeelbackError as error:
            self._skip(place, text, error)
            return
        entry = NumberedReview(review, number, self._selection.sides(review.game.headers))
        self._write(lambda form: form.game(entry))
        self.totals.add(review, entry.sides)
        self._progress.clear()
        say(review_text(entry))

    def _skip(self, place: str, text: GameText, error: KeelbackError) -> None:
        self.skipped += 1
        note(f"keelback: {place} is skipped: {error}")
        self._write(lambda form: form.unreviewed(f"{text}\n\n"))  # so that none is lost

    def _keep_prose(self, _: int, line: str) -> None:
        """As a line that PGN readers pass over."""
        text = f"{line}\n" if line.startswith("%") else f"% {line}\n"
        self._queue.append((None, partial(self._write, lambda form: form.unreviewed(text))))
        self._catch_up(GAMES_AHEAD * self._panel.size)

    def _write(self, text_for: Callable[[Form], str]) -> None:
        for file, path, form in self._outputs:
            try:
                write_whole(file, path, text_for(form).encode("utf-8", "replace"))
            except BaseException:
                self._queue.clear()  # later games must not follow a gap
                raise

    def _why_none(self, files: str) -> str:
        if self.skipped:
            return f"{files} has no game that can be reviewed"
        if self._other_players:
            names = "; ".join(name for name, _ in self._other_players.most_common(NAMES_SUGGESTED))
            return f"{files} has no game of {self._selection.player}. Its players include {names}"
        if self._games_read:
            return f"{files} has none of those games: its last is number {self._games_read:,}"
        return f"{files} has no games"


def _share_read(sources: Sequence[GamesToReview]) -> float:
    return sum(each.size * each.share_read() for each in sources) / sum(s.size for s in sources)
