"""The one place that opens users' text files, however they were saved."""

import codecs
import io
from collections.abc import Iterator
from pathlib import Path

from .errors import KeelbackError

MAX_LINE_LENGTH = 1_000_000  # characters; a long annotated game on one line needs a tenth of it

_SNIFFED_BYTES = 4096
_TEXT_CONTROL_BYTES = b"\t\n\v\f\r\x1a\x1b"
_BINARY_BYTES = frozenset(range(0x20)) - frozenset(_TEXT_CONTROL_BYTES)
_BYTE_ORDER_MARKS = {  # UTF-32 first, since its mark begins with that of UTF-16
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_ARCHIVE_SIGNATURES = {
    b"\x1f\x8b": "gzip",
    b"PK\x03\x04": "zip",
    b"BZh9": "bzip2",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"\xfd7zXZ": "xz",
    b"7z\xbc\xaf": "7z",
}


def _decode_as_western(error: UnicodeError) -> tuple[str, int]:
    """Bytes that are not UTF-8 are Windows-1252, of which Latin-1 text is a subset."""
    assert isinstance(error, UnicodeDecodeError)
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


# Deciding byte by byte needs no second pass, and reads files that were joined from both kinds.
codecs.register_error("keelback-western", _decode_as_western)


class TextFile:
    """Iterate over it once for the lines, without their endings. Errors are KeelbackErrors."""

    def __init__(self, path: str | Path) -> None:
        self.path = Path(path)
        if self.path.is_dir():
            raise KeelbackError(f"{path} is a folder, not a file")
        try:
            self.size = self.path.stat().st_size
        except OSError as error:
            raise KeelbackError(f"cannot read {path}: {error.strerror}") from error
        self.bytes_read = 0
        """How far reading has come, to set against `size` in a progress line."""

    def __iter__(self) -> Iterator[str]:
        try:
            with self.path.open("rb") as raw:
                encoding = self._encoding(raw.peek(_SNIFFED_BYTES)[:_SNIFFED_BYTES])
                errors = "keelback-western" if encoding == "utf-8" else "replace"
                with io.TextIOWrapper(raw, encoding, errors) as text:
                    yield from self._lines(text, bytes_per_character=len(" ".encode(encoding)))
        except OSError as error:
            raise KeelbackError(f"cannot read {self.path}: {error.strerror}") from error

    def _lines(self, text: io.TextIOWrapper, bytes_per_character: int) -> Iterator[str]:
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE_LENGTH + 1), ""), 1):
            # An estimate, because pipes cannot tell their position.
            self.bytes_read += len(line) * bytes_per_character
            line = line.removesuffix("\n")
            if len(line) > MAX_LINE_LENGTH:
                raise KeelbackError(
                    f"{self.path}: line {number} is longer than {MAX_LINE_LENGTH:,} characters"
                )
            # Joined files have a byte order mark in the middle, and DOS files end in Ctrl-Z.
            yield line.strip("\ufeff\x1a").replace("\N{NO-BREAK SPACE}", " ")

    def _encoding(self, start: bytes) -> str:
        for mark, encoding in _BYTE_ORDER_MARKS.items():
            if start.startswith(mark):
                return encoding
        for signature, archive in _ARCHIVE_SIGNATURES.items():
            if start.startswith(signature):
                raise KeelbackError(f"{self.path} is a {archive} archive: unpack it first")
        if _BINARY_BYTES.isdisjoint(start):
            return "utf-8"
        # Western text in UTF-16 with no mark: nearly every other byte is zero.
        for encoding, high, low in (("utf-16-le", 1, 0), ("utf-16-be", 0, 1)):
            mostly_zero = start[high::2].count(0) > 0.9 * len(start[high::2])
            if mostly_zero and _BINARY_BYTES.isdisjoint(start[low::2]):
                return encoding
        raise KeelbackError(f"{self.path} is a binary file, not text")


def read_lines(path: str | Path) -> Iterator[str]:
    """Stream the lines of a text file, without their endings."""
    return iter(TextFile(path))
