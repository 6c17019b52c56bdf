"""Types for numbers on the command line, so that argparse names the flag that is wrong."""

import argparse
import math

LARGEST_NUMBER = 10**15  # engines read their limits into 64-bit integers, some in milliseconds


def positive_int(text: str) -> int:
    if not text.isdecimal() or not 0 < int(text) <= LARGEST_NUMBER:
        raise argparse.ArgumentTypeError(f"expected a whole number above 0, not {text!r}")
    return int(text)


def whole_number(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"expected a whole number, not {text!r}")
    return int(text)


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
