"""The words of a game's moves, as people and programs spell them.

python-chess skips whatever it does not know: to it, the German `Sf3` is the pawn move `f3`, and
`BxN` is nothing at all. Here every character belongs to some word, if only to an unknown one.
"""

import re
from collections.abc import Iterator

import chess

from ..common.errors import KeelbackError

_SPELLINGS = {
    1: "!",
    2: "?",
    3: "!!",
    4: "??",
    5: "!?",
    6: "?!",
    7: "□",
    10: "=",
    13: "∞ ~",
    14: "+= +/= ⩲",
    15: "=+ =/+ ⩱",
    16: "+/- ±",
    17: "-/+ ∓",
    18: "+-",
    19: "-+",
    20: "+-- ++-",
    21: "--+ -++",
    22: "⨀ ⊙ ZZ",
    32: "⟳ ↻",
    36: "↑ |^",
    40: "→ ->",
    44: "=/∞ =∞ ∞/= ~= =/~ ©",
    132: "⇆ ⇄ <=>",
    138: "⊕ ⨁",
    140: "Δ ∆ /\\",
    141: "∇",
    142: "⌓ \u2265 >=",
    143: "\u2264 <=",
    146: "N TN",
    201: "D",
}
NAGS = {symbol: nag for nag, symbols in _SPELLINGS.items() for symbol in symbols.split()}

# One character for one, so that a word keeps its place in the text.
_LOOKALIKES = str.maketrans(
    dict(zip("♔♕♖♗♘♙♚♛♜♝♞♟", "KQRBNP" * 2, strict=True))
    | dict(zip("\u0430\u0441\u0435\u0445\u041e\u043e", "acexOo", strict=True))  # Cyrillic
    | {"…": ".", "\N{MULTIPLICATION SIGN}": "x", "†": "+", "‡": "#"}
    | dict.fromkeys("\u2010\u2011\u2012\u2013\u2014\N{MINUS SIGN}", "-")
)
_LETTER = r"[^\W\d_]"
_SYMBOL = "|".join(
    re.escape(symbol) + (r"(?![^\W_])" if symbol.isascii() and symbol.isalpha() else "")
    for symbol in sorted(NAGS, key=len, reverse=True)
)
_END_OF_MOVE = rf"(?=(?:{_SYMBOL})|[\W_]|$)"
_WORD = re.compile(
    rf"""[\s,.]*+(?:
      (?P<number> [1-9]\d{{0,5}} (?: \s*+\.+ | (?=\s|$|{_LETTER}) ) )
    | (?P<move>
        (?: P?(?:[a-h][27]?[-x:]?)?[a-h][18] (?:[=/]?[NBRQnbrq]|\([NBRQ]\))
          | [NBRQKP]?[a-h]?[1-8]?[-x:]?[a-h][1-8] :? (?:\s?e\.?p\b\.?)?
        ) {_END_OF_MOVE}
      )
    | (?P<comment> \{{[^}}]*\}}? | ;.* )
    | (?P<open> \( ) | (?P<close> \) )
    | (?P<result> (?:1\s?[-:]\s?0 | 0\s?[-:]\s?1 | (?:1/2|½)(?:\s?[-:]\s?(?:1/2|½))?) (?!\w) | \* )
    | (?P<null> (?:--(?!\+)|Z0|0000|@@@@) (?!\w) )
    | (?P<castling> [Oo0](?:-?[Oo0]){{1,2}} {_END_OF_MOVE} )
    | (?P<capture> (?: [NBRQKPa-h][x:][NBRQPa-h] | [a-h][a-h] ) (?:=?[NBRQ])? (?![\w-]) )
    | (?P<nag> \$\d{{1,3}}(?!\d) )
    | (?P<symbol> {_SYMBOL} )
    | (?P<check> \+\+?|\# )
    | (?P<remark> (?i:white|black|resign(?:s|ed)?|wins|won|(?:check|stale)?mate|drawn?|agreed)\b )
    | (?P<unknown> [^\s{{;()]+ )
    | $
    )""",
    re.VERBOSE,
)
MOVE_KINDS = ("move", "castling", "capture", "null")
_CHECK = re.compile(rf"\+\+?(?=(?:{_SYMBOL})*+(?:[\s,.(){{;$]|$))|\#")
_DECORATION = re.compile(r"^P|[-:/()]|\s?e\.?p\.?$")
_SHORT_CAPTURE = re.compile(r"(.)[x:]?(.)=?(.)?")


class Words:
    """An iterator of each word's kind and text. `start` is where the last one began."""

    def __init__(self, text: str) -> None:
        self.text, self.start, self.end = text, 0, 0
        self._plain = text if text.isascii() else text.translate(_LOOKALIKES)

    def __iter__(self) -> Iterator[tuple[str, str]]:
        while (word := _WORD.match(self._plain, self.end)) and (kind := word.lastgroup):
            self.start, self.end = word.span(kind)
            yield kind, self.as_written if kind == "comment" else word[kind]

    @property
    def as_written(self) -> str:
        return self.text[self.start : self.end]

    def pass_check_sign(self) -> None:
        """After a move that gives check, `+=` is that check and `=`. Elsewhere it is one symbol."""
        if sign := _CHECK.match(self._plain, self.end, self.end + 20):
            self.end = sign.end()


def plain_result(text: str) -> str:
    """A result as the standard spells it. Anything else is returned as it is."""
    word = _WORD.fullmatch(text.translate(_LOOKALIKES))
    if not word or word.lastgroup != "result" or text == "*":
        return text
    result = word["result"]
    return "1/2-1/2" if result.startswith(("1/", "½")) else "1-0" if result[0] == "1" else "0-1"


def parse_move(board: chess.Board, kind: str, word: str) -> chess.Move:
    """Raises a KeelbackError that says "illegal" or "ambiguous"."""
    try:
        if kind == "null":
            return chess.Move.null()
        if kind == "capture":
            return _only_capture(board, word)
        if kind == "castling":
            return board.parse_san("O-O" if len(word.replace("-", "")) == 2 else "O-O-O")
        return board.parse_san(_DECORATION.sub("", word))
    except chess.AmbiguousMoveError:
        raise KeelbackError("ambiguous") from None
    except ValueError:
        raise KeelbackError("illegal") from None


def _only_capture(board: chess.Board, word: str) -> chess.Move:
    """`BxN`, `dxB` or `cd`: a capital is a kind of man, and a small letter a file with a pawn."""
    parts = _SHORT_CAPTURE.fullmatch(word)
    assert parts
    taker, taken, promotion = parts.groups()

    def is_meant(move: chess.Move) -> bool:
        man = chess.piece_symbol(board.piece_type_at(move.from_square) or chess.PAWN).upper()
        victim = chess.piece_symbol(board.piece_type_at(move.to_square) or chess.PAWN).upper()
        origin, target = move.uci()[0], move.uci()[2]
        return (
            (taker == man or (man == "P" and taker == origin))
            and taken in (victim, target)
            and move.uci()[4:].upper() == (promotion or "")
        )

    moves = list(filter(is_meant, board.generate_legal_captures()))
    if len(moves) != 1:
        raise chess.AmbiguousMoveError if moves else chess.IllegalMoveError
    return moves[0]
