"""Reading one position from a line of FEN or EPD, and any moves that follow it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import takewhile

import chess

from ..common.errors import KeelbackError
from ..engine.validity import make_searchable
from .pgn import parse_game
from .pgn_games import GameText, split_games

_RANK = r"[pnbrqkPNBRQK1-8]{1,8}"
PIECES = rf"{_RANK}(?:/{_RANK}){{7}}"
_POSITION = re.compile(
    rf"""
    (?:position\s+)?
    (?: startpos | (?i:fen[:\s]++)?
        (?P<pieces>{PIECES})
        \s+ (?P<turn>[wbWB])
        \s+ (?P<castling>-|[KQkqA-Ha-h]{{1,4}})
        \s+ (?P<en_passant>-|[a-hA-H][36])
        (?: \s+ (?P<halfmoves>[0-9]{{1,6}}) (?: \s+ (?P<fullmoves>[0-9]{{1,6}}) )? )?
    )
    (?: [\s;,]++ (?P<operations>.*) )?
    """,
    re.VERBOSE,
)
_LOOKS_LIKE_A_POSITION = re.compile(r"(?:/[pnbrqkPNBRQK1-9]+){3}|^(?:position\s+)?startpos\b")
_OPERATION = re.compile(r'(\w+)((?:"(?:\\.|[^"\\])*+"?|[^;"])*+)')
_CURLY_QUOTES = str.maketrans("\u201c\u201d", '""')
# Moves need their keyword unless they cannot be an operation, as `c4` can.
_MOVES = re.compile(r"(?:(?i:moves)\b|(?=(?:[a-h][1-8]){2}|\d+\.+\s*[NBRQKOa-h]))([^;]*);?\s*")
_COUNTER = re.compile(r"[0-9]{1,6}")


def position_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines of a FEN or EPD file, less blank lines, comments and a title."""
    past_title = False
    for number, padded in enumerate(lines, 1):
        line = _unquote(padded.strip()).replace("\N{EN DASH}", "-").replace("\N{EM DASH}", "-")
        if not line or line.startswith(("#", "%", ";", "//")):
            continue
        past_title = past_title or bool(_LOOKS_LIKE_A_POSITION.search(line, endpos=100))
        if past_title:
            yield number, line


def holds_games(first_lines: Sequence[str]) -> bool:
    """Is a file that begins like this PGN, and not FEN or EPD?"""
    before_comments = takewhile(lambda line: "{" not in line, first_lines)  # which may quote a FEN
    has_position = any(_POSITION.fullmatch(line) for _, line in position_lines(before_comments))
    return not has_position and any(split_games(first_lines))


def check_syntax(line: str) -> re.Match[str]:
    """The fields of a line. This is far quicker than setting up the board."""
    if fields := _POSITION.fullmatch(line):
        return fields
    raise KeelbackError(
        "expected FEN or EPD (eight ranks, w or b, castling rights, en passant square),"
        f" found {line[:90]!r}"
    )


def parse_position(line: str, plies: int | None = None) -> tuple[chess.Board, str]:
    """The board after any moves, or the first `plies` of them, and the text of the operations.

    The board is a Chess960 one if its castling rights make sense only there.
    """
    fields = check_syntax(line)
    operations = fields["operations"] or ""
    if moves := _MOVES.match(operations):
        operations = operations[moves.end() :]
    board = _set_up(fields, parse_operations(operations)) if fields["pieces"] else chess.Board()
    if moves:
        tags = f'[FEN "{board.fen()}"]' + ('[Variant "Chess960"]' if board.chess960 else "")
        for move in parse_game(GameText(1, 1, tags, moves[1]), plies=plies).mainline_moves():
            board.push(move)
    return board, operations


def parse_operations(text: str) -> dict[str, str]:
    """python-chess refuses `bm #3`, `bm 0-0` and an unquoted `id`, which published suites use."""
    operands: dict[str, list[str]] = {}
    for opcode, operand in _OPERATION.findall(text.translate(_CURLY_QUOTES)):
        plain = operand.strip().strip('"').replace('\\"', '"')
        operands.setdefault(opcode.lower(), []).append(plain)
    return {opcode: " ".join(parts) for opcode, parts in operands.items()}


def _set_up(fields: re.Match[str], operations: dict[str, str]) -> chess.Board:
    counters = {"hmvc": fields["halfmoves"] or "0", "fmvn": fields["fullmoves"] or "1"}
    for opcode in counters.keys() & operations.keys():
        if not _COUNTER.fullmatch(operations[opcode]):
            raise KeelbackError(f"{opcode} needs a number, not {operations[opcode][:20]!r}")
        counters[opcode] = operations[opcode]
    state = fields["turn"].lower(), fields["castling"], fields["en_passant"].lower()
    try:
        board = chess.Board(" ".join([fields["pieces"], *state, *counters.values()]), chess960=True)
    except ValueError as error:
        raise KeelbackError(str(error)) from error
    rights = board.castling_rights
    make_searchable(board)
    board.chess960 = board.castling_rights == rights and board.has_chess960_castling_rights()
    board.castling_rights = board.clean_castling_rights()
    return board


def _unquote(line: str) -> str:
    """Spreadsheets put a whole line in quotes, and double the quotes inside it."""
    if len(line) > 1 and line[0] == line[-1] == '"':
        return line[1:-1].replace('""', '"').strip()
    return line
