"""Cutting a PGN file into its games, which is far quicker than parsing them.

python-chess ends a game at any blank line, and needs one between games. People's files do neither.
"""

import re
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass

from ..common.errors import KeelbackError
from .tags import read_tags, tag_name_at_start

MAX_GAME_LENGTH = 10_000_000  # characters
MAX_LOOKAHEAD = 10_000  # lines in which a comment that quotes a game's first tag must close

_COMMENT = re.compile(r"(\{[^}]*\}?|;.*)")
_BRACE = re.compile(r"[{}]")
_FIRST_MOVE_NUMBER = re.compile(r"1\s*\.(?!\s*\.)")
_UNNUMBERED_MOVE = r"[NBRQK♔-♟]?[a-h][1-8](?:[-x]?[a-h][1-8])?(?![^\s,+!?])"
_MOVES_START = re.compile(rf"\d+\s*[.…]|(?:\d+\s+)?{_UNNUMBERED_MOVE}")
_UNNUMBERED_FIRST_MOVE = re.compile(r"(?:(?:[a-h]2-?)?[a-h][34]|(?:N|N?[bg]1-?)[acfh]3)\b")
_RESULTS = ("1-0", "0-1", "1/2-1/2", "½-½", "*")

OnProse = Callable[[int, str], object]


@dataclass(frozen=True, slots=True)
class GameText:
    """One game as it stands in the file, less its blank lines."""

    number: int  # the first game is 1
    line: int  # where it starts
    tags: str
    moves: str
    preface: str = ""  # comments before and among the tags
    move_lines: Sequence[int] = ()  # the file's number for each line of `moves`

    @property
    def place(self) -> str:
        return f"game {self.number} (line {self.line})"

    def __str__(self) -> str:
        movetext = "\n".join(filter(None, [self.preface, self.moves]))
        return f"{self.tags}\n\n{movetext}".strip()


def split_games(
    lines: Iterable[str], on_prose: OnProse = lambda *_: None, *, line_by_line: bool = False
) -> Iterator[GameText]:
    """`on_prose` gets each numbered line that is no part of a game, such as a title.

    With `line_by_line`, each line of bare moves that can begin a game does.
    """
    number = 0
    for draft in _drafts(_Lines(lines), on_prose, line_by_line):
        if draft.tags or draft.has_moves:
            number += 1
            tags, moves, preface = map("\n".join, (draft.tags, draft.moves, draft.preface))
            yield GameText(number, draft.line, tags, moves, preface, tuple(draft.move_lines))
        else:
            for line_number, line in zip(draft.move_lines, draft.moves, strict=True):
                on_prose(line_number, line)


class _Lines:
    """Numbered lines, with a look ahead."""

    def __init__(self, lines: Iterable[str]) -> None:
        self._source = enumerate(lines, 1)
        self._ahead: deque[tuple[int, str]] = deque()
        self._next_brace = (0, "")  # the number of its line, and the brace

    def __iter__(self) -> Iterator[tuple[int, str]]:
        while line := self._ahead.popleft() if self._ahead else next(self._source, None):
            yield line

    def closes_comment(self, number: int, line: str) -> bool:
        """Is the next brace, from this line on, a closing one?"""
        if brace := _BRACE.search(line):
            return brace[0] == "}"
        while self._next_brace[0] <= number:
            later = next(self._source, None) if len(self._ahead) < MAX_LOOKAHEAD else None
            if not later:
                return False
            self._ahead.append(later)
            if brace := _BRACE.search(later[1]):
                self._next_brace = later[0], brace[0]
        return self._next_brace[1] == "}"


class _Draft:
    """The lines of one game so far, and enough about them to see where the next begins."""

    def __init__(self, line: int) -> None:
        self.line = self.last_line = line
        self.tags: list[str] = []
        self.preface: list[str] = []
        self.moves: list[str] = []
        self.move_lines: list[int] = []
        self.has_moves = self.in_comment = self.is_unnumbered = False
        self._length = self._open_variations = 0
        self._tag_names: set[str] = set()
        self._has_words = self._has_result = False  # outside its comments

    def ends_before(self, number: int, line: str) -> bool:
        if name := tag_name_at_start(line):
            return self._has_words or name in self._tag_names
        if self._has_result:
            return not (line.startswith(("{", ";")) and number == self.last_line + 1)
        if not self.tags and not self.has_moves:
            return self._has_words  # that was prose
        return self.has_moves and not self._open_variations and bool(_FIRST_MOVE_NUMBER.match(line))

    def add(self, number: int, line: str) -> None:
        self.last_line, self._length = number, self._length + len(line)
        if self._length > MAX_GAME_LENGTH:
            raise KeelbackError(
                f"the game at line {self.line} is longer than {MAX_GAME_LENGTH:,} characters"
            )
        if not self.in_comment and (name := tag_name_at_start(line)):
            line = self._add_tags(number, name, line)
        if line:
            self._add_moves(number, line)

    def _add_tags(self, number: int, name: str, line: str) -> str:
        """Returns the rest of the line: a whole game may stand on one."""
        self.line = self.line if self.tags else number
        self.preface += self.moves  # which are only comments so far
        self.moves, self.move_lines = [], []
        tags, end = read_tags(line)
        self._tag_names.update([name], (name for name, _ in tags))
        self.tags.append(line[:end] or line)
        return line[end:] if end else ""

    def _add_moves(self, number: int, line: str) -> None:
        self.moves.append(line)
        self.move_lines.append(number)
        pieces = _COMMENT.split("{" + line if self.in_comment else line)
        self.in_comment = len(pieces) > 1 and pieces[-2][0] == "{" and pieces[-2][-1] != "}"
        if code := " ".join(pieces[::2]).strip():
            if not self.has_moves and _MOVES_START.match(code):
                self.has_moves, self.is_unnumbered = True, not (self.tags or code[0].isdigit())
            self._open_variations += code.count("(") - code.count(")")
            self._has_words = True
            self._has_result = code.endswith(_RESULTS) and not self._open_variations


def _drafts(lines: _Lines, on_prose: OnProse, line_by_line: bool) -> Iterator[_Draft]:
    draft, is_over = None, False
    for number, padded in lines:
        if not (line := padded.strip()):
            continue
        if draft and draft.in_comment:
            # Only the first tag of a game is trusted to end a comment that is never closed.
            is_over = tag_name_at_start(line) == "Event" and not lines.closes_comment(number, line)
        elif padded.startswith("%"):
            on_prose(number, line)
            continue
        elif draft:
            is_listed = line_by_line and draft.is_unnumbered and _UNNUMBERED_FIRST_MOVE.match(line)
            is_over = bool(is_listed) or draft.ends_before(number, line)
        if draft and is_over:
            yield draft
            draft = None
        draft = draft or _Draft(number)
        draft.add(number, line)
    if draft:
        yield draft
