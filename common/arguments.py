"""Types for numbers on the command line, so that argparse names the flag that is wrong."""

import argparse
import math
from collections.abc import Callable

LARGEST_NUMBER = 10**15  # engines read their limits into 64-bit integers, some in milliseconds
MOST_DIGITS = 4300  # Python refuses to read more


def whole_number(least: int = 0, most: int | None = None) -> Callable[[str], int]:
    def parse(text: str) -> int:
        is_number = text.isdecimal() and len(text) <= MOST_DIGITS
        if not (is_number and least <= int(text) <= (most or int(text))):
            bounds = f" from {least:,} to {most:,}" if most else ""
            raise argparse.ArgumentTypeError(f"expected a whole number{bounds}, not {text!r}")
        return int(text)

    return parse


positive_int = whole_number(1, LARGEST_NUMBER)


def finite_float(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not abs(number) <= LARGEST_NUMBER:
        raise argparse.ArgumentTypeError(f"expected a number, not {text!r}")
    return number


def positive_float(text: str) -> float:
    if (number := finite_float(text)) <= 0:
        raise argparse.ArgumentTypeError(f"expected a number above 0, not {text!r}")
    return number


def non_negative_float(text: str) -> float:
    if (number := finite_float(text)) < 0:
        raise argparse.ArgumentTypeError(f"expected 0 or more, not {text!r}")
    return number


def milliseconds(text: str) -> int:
    try:
        return positive_int(text)
    except argparse.ArgumentTypeError:
        raise argparse.ArgumentTypeError(
            f"expected whole milliseconds above 0, not {text!r}"
        ) from None


def add_encoding_argument(parser: argparse.ArgumentParser) -> None:
    text = "of the files to read, such as cp1250 (default: judged from their start)"
    parser.add_argument("--encoding", type=_encoding, metavar="NAME", help=text)


def _encoding(name: str) -> str:
    try:
        "text".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"there is no text encoding called {name!r}") from None
    return name
