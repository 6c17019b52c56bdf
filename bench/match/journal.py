"""The state file, from which a match that was killed at any point goes on.

It is JSON, a record a line: the settings, the names of the files that the match writes, and each
finished game with its PGN. A game is synced here before it goes to the PGN file, so the PGN can
only ever lag behind, and is then completed from here.
"""

import json
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import chess.pgn
import filelock

from ...common.errors import KeelbackError
from ...common.outputs import append_whole, check_outputs, write_atomically
from ...formats.pgn import parse_game
from ...formats.pgn_games import split_games
from .standings import WHITE_HALF_POINTS, GameRecord

FORMAT = "keelback match state"
VERSION = 2  # version 1 lacks some settings and counts, which then are false or zero
START_AFRESH = "choose other file names, or add --overwrite to start afresh"


class Journal:
    """Making one only reads and checks. Nothing is written before `begin`."""

    def __init__(
        self, path: Path, outputs: Sequence[Path], pgn: Path | None, overwrite: bool
    ) -> None:
        self.path = path
        self.games: list[GameRecord] = []
        """Those of earlier runs."""
        self._pgn = pgn
        self._outputs = {self._relative(output): output for output in outputs}
        self._settings: dict[str, Any] = {}
        self._own_outputs: set[str] = set()
        self._intact_bytes = 0
        if path.exists() and not overwrite:
            self._load()
        if pgn and not self.games:
            self._own_outputs.discard(self._relative(pgn))  # what it holds is not from this match
        others = [file for name, file in self._outputs.items() if name not in self._own_outputs]
        check_outputs(others, overwrite=overwrite)

    def begin(self, settings: dict[str, Any]) -> None:
        settings = json.loads(json.dumps(settings))
        if self.games:
            self._check_same(settings)
            self._complete_pgn()
            os.truncate(self.path, self._intact_bytes)
        else:
            header = {"format": FORMAT, "version": VERSION, "settings": settings}
            write_atomically(self.path, json.dumps(header) + "\n")
        self._append({"outputs": list(self._outputs)})
        if self._pgn and not self.games:
            self._pgn.write_bytes(b"")

    def add(self, game: GameRecord, pgn: str) -> None:
        self._append({"game": asdict(game), "pgn": pgn})
        if self._pgn:
            append_whole(self._pgn, pgn.encode())

    def parsed_games(self) -> Iterator[chess.pgn.Game]:
        """All so far, in the order that they ended."""
        for _, record in self._records():
            yield from map(parse_game, split_games(record.get("pgn", "").split("\n")))

    def _append(self, record: dict[str, Any]) -> None:
        append_whole(self.path, json.dumps(record).encode() + b"\n", sync=True)

    def _records(self) -> Iterator[tuple[bytes, Any]]:
        with self.path.open("rb") as file:
            for line in file:
                if line.endswith(b"\n"):  # a last line without one was cut short by a kill
                    yield line, json.loads(line)

    def _load(self) -> None:
        try:
            for line, record in self._records():
                if not self._intact_bytes:
                    self._load_header(record)
                elif "outputs" in record:
                    self._own_outputs.update(record["outputs"])
                else:
                    self.games.append(self._checked_game(record))
                self._intact_bytes += len(line)
            if self.path.stat().st_size and not self._intact_bytes:
                raise ValueError("no header")
        except (ValueError, TypeError, LookupError) as error:
            raise KeelbackError(
                f"{self.path} is damaged, or is not the state of a match: {START_AFRESH}"
            ) from error

    def _load_header(self, header: Any) -> None:
        if header["format"] != FORMAT:
            raise ValueError("another format")
        if header["version"] not in range(1, VERSION + 1):
            raise KeelbackError(
                f"{self.path} has version {header['version']}, and this Keelback reads"
                f" up to version {VERSION}: {START_AFRESH}"
            )
        self._settings = dict(header["settings"])

    def _checked_game(self, record: Any) -> GameRecord:
        game = GameRecord(**record["game"])
        engines = range(len(self._settings["engines"]))
        known = game.white in engines and game.black in engines and game.result in WHITE_HALF_POINTS
        if not known or not isinstance(record["pgn"], str):
            raise ValueError("not a game of this match")
        return game

    def _check_same(self, settings: dict[str, Any]) -> None:
        for name, value in settings.items():
            if difference := _difference(name, self._settings.get(name), value):
                raise KeelbackError(
                    f"{self.path} holds {len(self.games)} games of a match with other settings"
                    f" ({difference}): {START_AFRESH}"
                )

    def _complete_pgn(self) -> None:
        if not self._pgn or (self._pgn.exists() and not self._pgn.is_file()):
            return
        changed = KeelbackError(
            f"{self._pgn} was changed after the match wrote it: move it away, and it will be"
            " written again"
        )
        self._pgn.touch()
        with self._pgn.open("r+b") as file:
            for _, record in self._records():
                expected = record.get("pgn", "").encode()
                found = file.read(len(expected))
                if not expected.startswith(found):
                    raise changed
                file.write(expected[len(found) :])
            if file.read(1):
                raise changed

    def _relative(self, output: Path) -> str:
        """So that the folder can be moved."""
        try:
            return os.path.relpath(output, self.path.parent)
        except ValueError:  # another drive
            return str(output.absolute())


def state_path(outputs: Sequence[Path]) -> Path | None:
    """Beside the first output that is an ordinary file."""
    files = [output for output in outputs if output.is_file() or not output.exists()]
    return files[0].with_name(files[0].name + ".state") if files else None


@contextmanager
def sole_use(state: Path) -> Iterator[None]:
    lock_path = state.with_name(state.name + ".lock")
    try:
        lock = filelock.FileLock(lock_path).acquire(timeout=0)
    except filelock.Timeout:
        raise KeelbackError(f"another match is running with {state}") from None
    with lock:
        try:
            yield
        finally:
            with suppress(OSError):
                lock_path.unlink()


def _difference(name: str, before: Any, now: Any) -> str | None:
    """The first setting that differs, however deep it lies. One that is absent is false."""
    if isinstance(before, list) and isinstance(now, list) and len(before) == len(now):
        before, now = dict(enumerate(before, 1)), dict(enumerate(now, 1))
    if isinstance(before, dict) and isinstance(now, dict):
        parts = (
            _difference(f"{name} {key}", before.get(key), now.get(key)) for key in before | now
        )
        return next(filter(None, parts), None)
    if before == now or (before is None and now in (False, 0)):
        return None
    return f"{name} was {json.dumps(before)}, and is now {json.dumps(now)}"
