"""A position as someone copies it from a program or a web site."""

import re
from collections.abc import Callable
from urllib.parse import unquote

import chess

from ..common.errors import KeelbackError
from .positions import PIECES, parse_position

_WRAPPER = re.compile(r"""\[?\s*(?i:fen)\s*[:=]?\s*["'\u201c]?|["'\u201c]""")
_ADDRESS = re.compile(r"https?://|(?:www\.)?(?:lichess\.org|chess\.com)/", re.IGNORECASE)
_FEN_IN_ADDRESS = re.compile(rf"[/=]({PIECES}[^?&#]*)")
_MOVES_IN_ADDRESS = re.compile(r"/analysis/pgn/([^?#]*)")
_SHORT_FEN = re.compile(rf"({PIECES})(?:\s+([wbWB])(?:\s+(-|[KQkqA-Ha-h]{{1,4}}))?)?")


def looks_like_a_position(text: str) -> bool:
    """A FEN has many slashes and no dot. Even a wrong one should be reported as a FEN."""
    first, *_ = [*_unwrapped(text).split(), ""]
    is_fen = first.count("/") > 3 and "." not in first and not first.startswith("/")
    return is_fen or first in ("position", "startpos") or bool(_ADDRESS.match(first))


def parse_pasted(text: str, warn: Callable[[str], object], *, in_file: bool = False) -> chess.Board:
    """`warn` hears what was assumed of a FEN that stops short."""
    fen = _unwrapped(text)
    if _ADDRESS.match(fen):
        fen = _from_address(fen)
    if short := _SHORT_FEN.fullmatch(fen):
        board = _completed(*short.groups())
        warn(f"The position is taken to be {board.fen()}")
        return board
    board, rest = parse_position(fen)
    if rest and not (in_file or rest.endswith(";")):  # EPD operations do, and can be ignored
        raise KeelbackError(f"the FEN is followed by {rest[:40]!r}, which is no part of one")
    return board


def _unwrapped(text: str) -> str:
    text = " ".join(text.split())
    wrapper = _WRAPPER.match(text)
    return text[wrapper.end() :].rstrip("\"'\u201d] ") if wrapper else text


def _from_address(address: str) -> str:
    if moves := _MOVES_IN_ADDRESS.search(address):
        return "startpos moves " + unquote(re.sub(r"_|\+(?=\w)", " ", moves[1]))
    if fen := _FEN_IN_ADDRESS.search(unquote(address)):
        return re.sub("[_+]", " ", fen[1]).strip()
    raise KeelbackError("that address holds no position. Nothing is fetched: save the game as PGN")


def _completed(pieces: str, turn: str | None, castling: str | None) -> chess.Board:
    """White moves unless Black is in check. Kings and rooks that are at home may castle."""
    try:
        board = chess.Board(f"{pieces} w KQkq -")
    except ValueError as error:
        raise KeelbackError(str(error)) from error
    turn = turn or ("b" if board.was_into_check() else "w")
    return parse_position(f"{pieces} {turn} {castling or board.castling_xfen()} -")[0]
