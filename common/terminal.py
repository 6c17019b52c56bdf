"""Printing that works on any terminal or pipe."""

import io
import os
import re
import sys

from .errors import KeelbackError

# What to print where the output's encoding has no such character.
PLAIN_SPELLINGS = str.maketrans(
    {"├": "|", "│": "|", "└": "`", "─": "-", "≥": ">=", "≤": "<=", "∞": "inf", "…": "..."}
    | {"\N{GREEK SMALL LETTER ALPHA}": "alpha", "β": "beta"}
)
# A name in a user's file must not be able to move the cursor or recolour the terminal.
CONTROL_CHARACTERS = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff\ufffe\uffff]")


def prepare_streams() -> None:
    """A name that the terminal cannot show is no fault."""
    # Windows writes files and pipes in a code page, which has room for only one alphabet.
    needs_utf_8 = sys.platform == "win32" and "PYTHONIOENCODING" not in os.environ
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8" if needs_utf_8 else None, errors="replace")


def printable(text: str) -> str:
    return CONTROL_CHARACTERS.sub(" ", text)


def say(text: str = "") -> None:
    text = printable(text)
    if not can_print(text):
        encoding = sys.stdout.encoding
        text = text.translate(PLAIN_SPELLINGS).encode(encoding, "replace").decode(encoding)
    try:
        print(text, flush=True)
    except BrokenPipeError:
        raise
    except OSError as error:
        raise KeelbackError(f"cannot write the standard output: {error.strerror}") from error


def warn(message: str) -> None:
    print(printable(message), file=sys.stderr, flush=True)


def can_print(text: str) -> bool:
    try:
        text.encode(sys.stdout.encoding or "utf-8")
    except UnicodeEncodeError:
        return False
    return True
