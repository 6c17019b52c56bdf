"""Taking what a Python caller gives, in any form that python-chess users expect to work."""

import numbers
import os
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any

import chess

from ..common.errors import KeelbackError
from .validity import make_searchable

LARGEST_FLOAT = 1e30

BoardOrFen = chess.Board | str


def refusal(name: str, wanted: str, value: object) -> KeelbackError:
    return KeelbackError(f"{name} must be {wanted}, not {reprlib.repr(value)}")


def whole(name: str, value: Any, least: int | None, most: int | None = None) -> int:
    """NumPy's integers and 5e3 are whole numbers too."""
    is_whole = isinstance(value, numbers.Integral) or (_is_finite(value) and value == int(value))
    if not is_whole or (least is not None and not least <= value <= (most or value)):
        bounds = f", from {least} to {most}" if most else f", at least {least}"
        raise refusal(name, f"a whole number{'' if least is None else bounds}", value)
    return int(value)


def seconds(name: str, value: Any) -> float:
    if not _is_finite(value):
        raise refusal(name, "a number of seconds", value)
    return float(value)


def one_of(name: str, value: Any, choices: tuple[str, ...]) -> str:
    if not isinstance(value, str) or value not in choices:
        raise refusal(name, f"one of {', '.join(choices)}", value)
    return value


def path_text(name: str, value: Any) -> str:
    if not isinstance(value, str | os.PathLike):
        raise refusal(name, "a path", value)
    return os.fsdecode(value)


def several(name: str, values: Any) -> Iterator[Any]:
    if isinstance(values, str | bytes) or not isinstance(values, Iterable):
        raise refusal(name, "a list, or another iterable", values)
    return iter(values)


def moves_of(values: Any) -> tuple[chess.Move, ...]:
    listed = values.split() if isinstance(values, str) else several("moves", values)
    return tuple(map(_move_of, listed))


def board_of(position: Any) -> chess.Board:
    """A searchable board of our own, with as much history as could be repeated."""
    if isinstance(position, chess.Board):
        board = position.copy(stack=position.halfmove_clock)
    elif isinstance(position, str):
        try:
            board = chess.Board(position)
        except ValueError as error:
            raise KeelbackError(f"cannot read the FEN: {error}") from None
        board.chess960 = board.has_chess960_castling_rights()
    else:
        raise refusal("a position", "a chess.Board or a FEN", position)
    make_searchable(board)
    return board


def numbered_board(position: Any, index: int) -> chess.Board:
    try:
        return board_of(position)
    except KeelbackError as error:
        raise KeelbackError(f"position {index}: {error}") from None


def _move_of(value: Any) -> chess.Move:
    if isinstance(value, chess.Move):
        return value
    try:
        return chess.Move.from_uci(value if isinstance(value, str) else "")
    except ValueError:
        raise refusal("a move", "a chess.Move or a string like e2e4", value) from None


def _is_finite(value: Any) -> bool:
    return (
        isinstance(value, numbers.Real)
        and not value < -LARGEST_FLOAT
        and bool(value < LARGEST_FLOAT)
    )
