"""Trees get typed, or pasted from slides or from Python. This turns what people write into JSON."""

import bisect
import json
import re
from collections.abc import Callable
from typing import Any

from ....common.errors import KeelbackError

_TYPOGRAPHY = str.maketrans("\u00a0\u2212\u2013\u201c\u201d\u2018\u2019", " --\"\"''")
_COMMENT_LINE = re.compile(r"^[ \t]*(?:#|//|```).*", re.MULTILINE)
_TITLE = re.compile(r"\A(?:\s*+\w.*+\n)++(?=\s*[\[{(])")
_UNLIKE_JSON = re.compile(
    r"""(?P<string>"(?:[^"\\\n]|\\.)*+")
    | '(?P<quoted>[^'\n]*+)'
    | (?P<key>[^\W\d]\w*+)(?=\s*+:)
    | (?P<sign>[+-]?)(?:(?P<infinity>(?i:inf(?:inity)?)\b|∞)
        | (?=\.?\d)(?P<whole>\d*+)(?:\.(?P<part>\d*+))?(?P<power>[eE][+-]?\d++)?)
    | (?P<comma>,(?=\s*+[\]})]))
    | (?P<bracket>[()])
    | \w++""",
    re.VERBOSE,
)


def read_typed(text: str, pairs_hook: Callable[[list[tuple[str, Any]]], Any]) -> Any:
    text = text.translate(_TYPOGRAPHY)
    for noise in _COMMENT_LINE, _TITLE:  # blanked, so that lines and columns stay
        text = noise.sub(lambda found: re.sub(".", " ", found[0]), text)
    ends, growths = [0], [0]  # how much longer the JSON is, from each place in it on

    def rewritten(found: re.Match[str]) -> str:
        new = _as_json(found)
        if len(new) != len(found[0]):
            growths.append(growths[-1] + len(new) - len(found[0]))
            ends.append(found.end() + growths[-1])
        return new

    as_json = _UNLIKE_JSON.sub(rewritten, text)
    try:
        return json.loads(as_json, parse_int=_parse_int, object_pairs_hook=pairs_hook)
    except json.JSONDecodeError as error:
        place = error.pos - growths[bisect.bisect_right(ends, error.pos) - 1]
        found = json.JSONDecodeError(error.msg, text, place)
        where = f"line {found.lineno}, column {found.colno}"
        raise KeelbackError(f"the tree cannot be read at {where}: {error.msg}") from None


def _as_json(found: re.Match[str]) -> str:
    if (text := found["quoted"] or found["key"]) is not None:
        return json.dumps(text)
    if found["sign"] is not None:
        number = (found["whole"] or "").lstrip("0") or "0"
        number += (f".{found['part']}" if found["part"] else "") + (found["power"] or "")
        return found["sign"].strip("+") + ("Infinity" if found["infinity"] else number)
    return {"(": '{"utilities":[', ")": "]}", ",": " "}.get(found[0], found[0])


def _parse_int(digits: str) -> float:
    # `int` raises on thousands of digits. This is out of range too, so the leaf gets named.
    return int(digits) if len(digits) < 20 else 10**20
