"""A game's tags: reading them as people write them, and the board that they describe."""

import re

import chess
import chess.pgn

from ..common.errors import KeelbackError
from ..engine.validity import make_searchable

_USUAL_NAMES = "FEN SetUp Variant ECO Opening WhiteElo BlackElo TimeControl Annotator Termination"
_KNOWN = {name.lower(): name for name in (*chess.pgn.TAG_ROSTER, *_USUAL_NAMES.split())}
# Other names need their quotes, or a title such as `[My games]` would be a tag.
_START = rf'\[\s*(?:(\w+)\s*["\u201c]|((?i:{"|".join(_KNOWN)}))\s+(?=[^\s"\u201c]))'
_TAG_START = re.compile(_START)
_TAG = re.compile(
    rf'{_START}(?(1)(.*?)["\u201d]\s*\](?=\s*(?:$|[\[\d{{;*]|[NBRQK]?[a-h][1-8]))|([^\]]*)\])\s*'
)
_ESCAPE = re.compile(r'\\(["\\])')

# Variant names, without their spaces, punctuation and the word "chess".
_CHESS = {"", "standard", "classical", "normal", "fromposition", "odds", "handicap", "thematic"}
_CHESS960 = {"960", "fischerandom", "fischerrandom", "freestyle", "frc", "dfrc", "wildfr", "9lx"}


class Tags(chess.pgn.Headers):
    """Those of a game of chess or Chess960, under whatever name its Variant tag gives it."""

    def variant(self) -> type[chess.Board]:
        return chess.Board

    def is_chess960(self) -> bool:
        return _variant_key(self) in _CHESS960

    def board(self) -> chess.Board:
        board = super().board()
        make_searchable(board)
        return board


def tag_name_at_start(line: str) -> str | None:
    start = _TAG_START.match(line)
    return _canonical(start[1] or start[2]) if start else None


def read_tags(line: str) -> tuple[list[tuple[str, str]], int]:
    """The names and values that a line begins with, and where they end."""
    tags, end = [], 0
    while tag := _TAG.match(line, end):
        value = _ESCAPE.sub(r"\1", tag[3]) if tag[1] else _unquoted(tag[4].strip())
        tags.append((_canonical(tag[1] or tag[2]), value.strip()))
        end = tag.end()
    return tags, end


def parse_tags(text: str) -> Tags:
    tags, seen = Tags(), set()
    for line in text.split("\n") if text else ():
        pairs, _ = read_tags(line)
        if not pairs:
            raise KeelbackError(f"cannot read the tag {line[:80]}")
        for name, value in pairs:
            if name in seen:
                raise KeelbackError(f"it has two {name} tags")
            seen.add(name)
            try:
                if value or name != "FEN":
                    tags[name] = value
            except ValueError:
                raise KeelbackError(f"cannot read the tag {line[:80]}") from None
    if _variant_key(tags) not in _CHESS | _CHESS960:
        raise KeelbackError(f"it is a game of {tags['Variant'][:80]}, not of chess or Chess960")
    if "FEN" in tags:
        try:
            tags.board()
        except ValueError as error:
            raise KeelbackError(f"its FEN tag is wrong: {error}") from error
    return tags


def _canonical(name: str) -> str:
    return _KNOWN.get(name.lower(), name)


def _unquoted(value: str) -> str:
    return value[1:-1] if len(value) > 1 and value[0] == value[-1] == "'" else value


def _variant_key(tags: Tags) -> str:
    return re.sub(r"[\W_]|chess|double", "", tags.get("Variant", "").lower())
