"""Reading one position from a line of FEN or EPD."""

import re
from collections.abc import Iterable, Iterator

import chess

from ..common.errors import KeelbackError
from ..engine.validity import make_searchable

_RANK = r"[pnbrqkPNBRQK1-8]{1,8}"
_POSITION = re.compile(
    rf"""
    (?P<pieces>{_RANK}(?:/{_RANK}){{7}})
    \s+ (?P<turn>[wbWB])
    \s+ (?P<castling>-|[KQkqA-Ha-h]{{1,4}})
    \s+ (?P<en_passant>-|[a-hA-H][36])
    (?: \s+ (?P<halfmoves>\d{{1,6}}) (?: \s+ (?P<fullmoves>\d{{1,6}}) )? )?
    (?: [\s;,]+ (?P<operations>.*) )?
    """,
    re.VERBOSE,
)
_LOOKS_LIKE_PIECES = re.compile(r"(?:/[pnbrqkPNBRQK1-9]+){3}")


def position_lines(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """The numbered lines of a FEN or EPD file, less blank lines, comments and a title."""
    past_title = False
    for number, padded in enumerate(lines, 1):
        line = _unquote(padded.strip())
        if not line or line.startswith(("#", "%", ";", "//")):
            continue
        past_title = past_title or bool(_LOOKS_LIKE_PIECES.search(line, endpos=100))
        if past_title:
            yield number, line


def is_position(line: str) -> bool:
    return bool(_POSITION.fullmatch(line))


def check_syntax(line: str) -> re.Match[str]:
    """The fields of a line. This is far quicker than setting up the board."""
    if fields := _POSITION.fullmatch(line):
        return fields
    raise KeelbackError(
        "expected FEN or EPD (eight ranks, w or b, castling rights, en passant square),"
        f" found {line[:90]!r}"
    )


def parse_position(line: str) -> tuple[chess.Board, str]:
    """The board, and the text of the EPD operations after it.

    The board is a Chess960 one if its castling rights make sense only there.
    """
    fields = check_syntax(line)
    fen = (
        f"{fields['pieces']} {fields['turn'].lower()} {fields['castling']}"
        f" {fields['en_passant'].lower()} {fields['halfmoves'] or 0} {fields['fullmoves'] or 1}"
    )
    try:
        board = chess.Board(fen, chess960=True)
    except ValueError as error:
        raise KeelbackError(str(error)) from error
    rights = board.castling_rights
    make_searchable(board)
    board.chess960 = board.castling_rights == rights and board.has_chess960_castling_rights()
    board.castling_rights = board.clean_castling_rights()
    return board, fields["operations"] or ""


def _unquote(line: str) -> str:
    """Spreadsheets put a whole line in quotes, and double the quotes inside it."""
    if len(line) > 1 and line[0] == line[-1] == '"':
        return line[1:-1].replace('""', '"').strip()
    return line
