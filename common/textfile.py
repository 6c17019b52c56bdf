"""The one place that opens users' text files, however they were saved or compressed."""

import codecs
import io
import os
import sys
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext
from itertools import chain, islice
from pathlib import Path
from typing import BinaryIO

from .errors import KeelbackError
from .terminal import warn

MAX_LINE_LENGTH = 1_000_000  # characters; a long annotated game on one line needs a tenth of it
WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
CODE_PAGES = ["cp1252", "cp1251"]
SAMPLE_BYTES = 8 << 20  # the encoding is judged by this much of the start
BLOCK_BYTES = 1 << 16
FIRST_LINES = 100  # enough to tell one kind of file from another
STANDARD_INPUT = Path("-")
ADVICE = "--encoding names the right one"


class TextFile:
    """Iterate over it once for the lines, without their endings. Errors are KeelbackErrors."""

    def __init__(self, path: str | Path, encoding: str | None = None) -> None:
        self.path, self._encoding = Path(path), encoding
        self.name = "the standard input" if self.path == STANDARD_INPUT else str(path)
        if os.path.isdir(path):  # noqa: PTH112 (pathlib raises if the name is too long)
            raise KeelbackError(f"{path} is a folder, not a file")
        try:
            self.size = 0 if self.path == STANDARD_INPUT else self.path.stat().st_size
        except OSError as error:
            raise KeelbackError(f"cannot read {path}: {error.strerror}") from error
        self.share_read = 1.0
        """An estimate of how far reading has come, for a progress line. A pipe cannot tell."""
        self._rest = self._lines()
        self._first: list[str] = []

    def first_lines(self) -> list[str]:
        """A look ahead: iterating still begins with these."""
        self._first = self._first or list(islice(self._rest, FIRST_LINES))
        return self._first

    def __iter__(self) -> Iterator[str]:
        return chain(self._first, self._rest)

    def _lines(self) -> Iterator[str]:
        lines_read = characters_read = characters_decoded = 0
        rest = ""
        try:
            for text, share_decoded in self._decoded():
                characters_decoded += len(text)
                *lines, rest = (rest + text).split("\n") if text else [*filter(None, [rest]), ""]
                for line in lines:
                    lines_read, characters_read = lines_read + 1, characters_read + len(line) + 1
                    self._check_length(line, lines_read)
                    self.share_read = min(share_decoded * characters_read / characters_decoded, 1)
                    # Joined files have a byte order mark in the middle. DOS files end in Ctrl-Z.
                    yield line.strip("\ufeff\x1a").replace("\N{NO-BREAK SPACE}", " ")
                self._check_length(rest, lines_read + 1)
        except UnicodeError as error:
            place = f"{self.name}: the text after line {lines_read}"
            raise KeelbackError(
                f"{place} is not in the encoding {self._encoding}: {ADVICE}"
            ) from error

    def _decoded(self) -> Iterator[tuple[str, float]]:
        """Blocks of text, each with the share of the file behind it. Only the last is empty."""
        from xopen import xopen  # here, because an engine has no use for it

        try:
            with self._open() as raw, xopen(raw, "rb", threads=0) as file:
                sample = file.read(SAMPLE_BYTES)
                self._encoding = self._encoding or self._guess_encoding(sample)
                characters = codecs.getincrementaldecoder(self._encoding)()
                decoder = io.IncrementalNewlineDecoder(characters, translate=True)
                for block in chain([sample], iter(lambda: file.read(BLOCK_BYTES), b""), [b""]):
                    if text := decoder.decode(block, final=not block):
                        yield text, self._share_taken(raw)
                yield "", self._share_taken(raw)
        except (KeelbackError, UnicodeError, MemoryError):
            raise
        except Exception as error:  # each kind of compression has errors of its own
            cause = getattr(error, "strerror", None) or error
            raise KeelbackError(f"cannot read {self.name}: {cause}") from error

    def _open(self) -> AbstractContextManager[BinaryIO]:
        return (
            nullcontext(sys.stdin.buffer) if self.path == STANDARD_INPUT else self.path.open("rb")
        )

    def _share_taken(self, raw: BinaryIO) -> float:
        return raw.tell() / self.size if self.size and raw.seekable() else 1.0

    def _guess_encoding(self, sample: bytes) -> str:
        from charset_normalizer import from_bytes

        if len(sample) == SAMPLE_BYTES:  # it must not end in the middle of a character
            cuts = range(SAMPLE_BYTES - 4, 0, -4)
            sample = sample[: next((cut for cut in cuts if sample[cut] < 0x80), SAMPLE_BYTES)]
        # Given them all at once, it takes UTF-8 with chess symbols for one of the others.
        tiers = [[*WIDE_ENCODINGS, "utf_8"]] if b"\0" in sample else [["utf_8"], CODE_PAGES]
        guesses = (from_bytes(sample, cp_isolation=t, preemptive_behaviour=False) for t in tiers)
        guess = next((each.best() for each in guesses if each), None)
        if guess is None:
            raise KeelbackError(
                f"{self.name} is not text in a usual encoding. Unpack it if it is a zip or 7z"
                f" archive; otherwise {ADVICE}"
            )
        if guess.encoding in CODE_PAGES:  # any bytes are valid there, so it is only a guess
            warn(f"{self.name} is read as {guess.encoding}; if names look wrong, {ADVICE}")
        return guess.encoding

    def _check_length(self, line: str, number: int) -> None:
        if len(line) > MAX_LINE_LENGTH:
            raise KeelbackError(
                f"{self.name}: line {number} is longer than {MAX_LINE_LENGTH:,} characters"
            )
