"""Reading a test suite: EPD positions with `bm`, `am`, `dm`, `bm #N` or STS points."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import chess

from ...common.errors import KeelbackError
from ...common.terminal import warn
from ...common.textfile import TextFile
from ...formats.positions import parse_operations, parse_position, position_lines
from ...formats.problems import Problems
from ...formats.words import MOVE_KINDS, Words, parse_move

_MATE = re.compile(r"#?([-+]?\d{1,4})")
_MOVE_WITH_POINTS = re.compile(r"([^\s,]{2,10})=(\d{1,9})\b")


@dataclass(frozen=True)
class Puzzle:
    line: int
    id: str
    board: chess.Board
    best: tuple[chess.Move, ...]
    avoid: tuple[chess.Move, ...]
    mate: int | None  # in moves; negative if the side to move is mated
    points: dict[chess.Move, int]


def read_suite(path: Path, encoding: str | None = None) -> tuple[list[Puzzle], int]:
    """The puzzles, and how many lines were skipped. Each of those is reported."""
    messages: list[str] = []  # held back, since a file of another kind deserves just one
    problems = Problems(path, messages.append)
    puzzles = []
    for number, line in position_lines(TextFile(path, encoding)):
        try:
            puzzles.append(parse_puzzle(number, line))
        except KeelbackError as error:
            problems.skip(f"line {number}", error)
    if not puzzles:
        raise problems.nothing_usable("EPD test positions")
    for message in messages:
        warn(message)
    return puzzles, problems.count


def parse_puzzle(number: int, line: str) -> Puzzle:
    board, text = parse_position(line)
    operations = parse_operations(text)
    best, mate = operations.get("bm", ""), operations.get("dm")
    if best.startswith("#"):
        best, mate = "", best
    puzzle = Puzzle(
        line=number,
        id=operations.get("id") or f"line {number}",
        board=board,
        best=_moves(board, best),
        avoid=_moves(board, operations.get("am", "")),
        mate=None if mate is None else _mate(mate),
        points=_points(board, operations),
    )
    if not (puzzle.best or puzzle.avoid or puzzle.mate or puzzle.points):
        raise KeelbackError("it has no answer (bm, am or dm)")
    if not any(board.legal_moves):
        raise KeelbackError("the side to move has no legal move")
    return puzzle


def _moves(board: chess.Board, text: str) -> tuple[chess.Move, ...]:
    return tuple(_move(board, word) for word in text.replace(",", " ").split())


def _move(board: chess.Board, word: str) -> chess.Move:
    (kind, text), *rest = [*Words(word), ("", "")]
    is_plain = all(other in ("symbol", "check", "") for other, _ in rest)
    try:
        if kind in MOVE_KINDS and is_plain and (move := parse_move(board, kind, text)):
            return move
    except KeelbackError as fault:
        if str(fault) == "ambiguous":
            raise KeelbackError(f"the move {word[:20]} is ambiguous") from None
    raise KeelbackError(f"{word[:20]} is not a legal move")


def _mate(text: str) -> int:
    distance = _MATE.fullmatch(text)
    if not distance or not int(distance[1]):
        raise KeelbackError(f"expected a number of moves to mate, not {text[:20]!r}")
    return int(distance[1])


def _points(board: chess.Board, operations: dict[str, str]) -> dict[chess.Move, int]:
    """STS has points in c8 for the moves in c9, and in older editions `Nf3=10, ...` in c0."""
    points, moves = operations.get("c8", "").split(), operations.get("c9", "")
    if moves and points and all(word.isdecimal() and len(word) < 10 for word in points):
        if len(points) != len(moves.split()):
            raise KeelbackError("c8 and c9 must list equally many points and moves")
        return _highest(zip(_moves(board, moves), points, strict=True))
    comment = operations.get("c0", "")
    if _MOVE_WITH_POINTS.sub("", comment).strip(", "):
        return {}  # an ordinary comment
    try:
        return _highest(
            (_move(board, san), worth) for san, worth in _MOVE_WITH_POINTS.findall(comment)
        )
    except KeelbackError:
        return {}  # one like `depth=20`


def _highest(awards: Iterable[tuple[chess.Move, str]]) -> dict[chess.Move, int]:
    """STS lists a few moves twice, with different points."""
    points: dict[chess.Move, int] = {}
    for move, worth in awards:
        points[move] = max(points.get(move, 0), int(worth))
    return points
