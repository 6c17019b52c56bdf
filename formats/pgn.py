"""Streaming the games of a PGN file, each with its number and, if it is bad, the cause.

python-chess parses the games. It is forgiving in ways that misread files, though: a blank line
ends a game, and the German `Sf3` is the pawn move `f3`. So the games are cut apart here, and
their words are checked first.
"""

import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import chess
import chess.pgn

from ..common.errors import KeelbackError
from ..common.textfile import TextFile
from ..engine.validity import make_searchable

MAX_GAME_LENGTH = 10_000_000  # characters

_TAG = re.compile(r'\[\s*(\w+)\s*["\u201c](.*?)["\u201d]\s*\](?=\s*(?:\[|$|[\d{*]))\s*')
_TAG_START = re.compile(r'\[\s*(\w+)\s*["\u201c]')
_KNOWN_TAGS = {name.lower(): name for name in (*chess.pgn.TAG_ROSTER, "FEN", "SetUp", "Variant")}
_COMMENT = re.compile(r"(\{[^}]*\}?|;.*)")
_FIRST_MOVE_NUMBER = re.compile(r"1\s*\.(?!\s*\.)")
_MOVES_START = re.compile(r"\d+\s*\.|(?:[NBRQK]?[a-h][1-8]){1,2}\s")
_RESULTS = ("1-0", "0-1", "1/2-1/2", "*")
_MOVE_LIKE_WORD = re.compile(r"(?<![\w=-])\d*([^\W\d][\w=:-]*)")
_MOVE = re.compile(r"[NBRQKP]?[a-h]?[1-8]?[-x]?[a-h][1-8](?:=?[NBRQnbrq])?(?:ep?|N)?[=-]*|Z0")
_LOWER_CASE_CASTLING = re.compile(r"\bo-o(?:-o)?\b")
_TYPOGRAPHY = str.maketrans(
    dict(zip("♔♕♖♗♘♚♛♜♝♞", "KQRBN" * 2, strict=True))
    | {"♙": "", "♟": "", "½": "1/2", "…": "...", "\N{MULTIPLICATION SIGN}": "x"}
    | dict.fromkeys("\N{EN DASH}\N{EM DASH}\N{NON-BREAKING HYPHEN}\N{MINUS SIGN}", "-")
)
_STANDARD_VARIANTS = ("", "standard", "chess", "classical", "normal", "from position")


@dataclass(frozen=True, slots=True)
class GameText:
    """One game as it stands in the file. Cutting these out is far quicker than parsing them."""

    number: int  # the first game is 1
    line: int  # where it starts
    tags: str
    moves: str

    @property
    def place(self) -> str:
        return f"game {self.number} (line {self.line})"


@dataclass(frozen=True)
class NumberedGame:
    """Either `game` is a legal game of chess or Chess960, or `problem` says why it is None."""

    number: int
    line: int
    game: chess.pgn.Game | None
    problem: str = ""

    @property
    def place(self) -> str:
        return f"game {self.number} (line {self.line})"


def read_games(path: str | Path) -> Iterator[NumberedGame]:
    """Every game of a file, good or bad. A file with no games yields nothing."""
    for text in split_games(TextFile(path)):
        try:
            yield NumberedGame(text.number, text.line, parse_game(text))
        except KeelbackError as error:
            yield NumberedGame(text.number, text.line, None, str(error))


def split_games(lines: Iterable[str]) -> Iterator[GameText]:
    """Cut lines into games. Prose between games, such as a title, is passed over."""
    number = 0
    for draft in _drafts(lines):
        if draft.tags or draft.has_moves:
            number += 1
            yield GameText(number, draft.line, "\n".join(draft.tags), "\n".join(draft.moves))


def parse_game(
    text: GameText, *, variations: bool = True, plies: int | None = None, null_moves: bool = False
) -> chess.pgn.Game:
    """The game, or a KeelbackError that says what is wrong with it.

    Variations that are not wanted, and moves after the first `plies`, are not checked for legality.
    """
    tags = _tidy_tags(text.tags)
    _check_start(tags)
    header = "".join(f'[{name} "{value}"]\n' for name, value in tags.items())
    pgn = io.StringIO(f"{header}\n{_tidy_moves(text.moves)}\n")
    game = chess.pgn.read_game(pgn, Visitor=lambda: _StrictBuilder(variations, plies, null_moves))
    return game or chess.pgn.Game()


class _Draft:
    """The lines of one game so far, and enough about them to see where the next begins."""

    def __init__(self, line: int) -> None:
        self.line = line
        self.tags: list[str] = []
        self.moves: list[str] = []
        self.has_moves = False
        self.length = 0
        self._tag_names: set[str] = set()
        self._in_comment = False
        self._open_variations = 0
        self._has_result = False

    def ends_before(self, line: str) -> bool:
        if tag := _TAG_START.match(line):
            # Only the first tag of a game is trusted to end a comment that was never closed.
            if self._in_comment:
                return tag[1] == "Event"
            return bool(self.moves) or tag[1] in self._tag_names
        if self._in_comment:
            return False
        if self._has_result:
            return True
        if not self.tags and not self.has_moves:
            return bool(self.moves)  # that was prose
        return self.has_moves and not self._open_variations and bool(_FIRST_MOVE_NUMBER.match(line))

    def add(self, line: str) -> None:
        self.length += len(line)
        if not self._in_comment and (tag := _TAG_START.match(line)):
            self._tag_names.add(tag[1])
            # A whole game may stand on one line.
            end = 0
            while whole_tag := _TAG.match(line, end):
                end = whole_tag.end()
            self.tags.append(line[:end] or line)
            if not end or not (line := line[end:]):
                return
        self.moves.append(line)
        pieces = _COMMENT.split("{" + line if self._in_comment else line)
        self._in_comment = len(pieces) > 1 and pieces[-2][0] == "{" and pieces[-2][-1] != "}"
        code = " ".join(pieces[::2]).strip()
        self.has_moves = self.has_moves or bool(_MOVES_START.match(code + " "))
        self._open_variations += code.count("(") - code.count(")")
        self._has_result = code.endswith(_RESULTS) and not self._open_variations


def _drafts(lines: Iterable[str]) -> Iterator[_Draft]:
    draft = None
    for number, padded in enumerate(lines, 1):
        line = padded.strip()
        if not line or padded.startswith("%"):
            continue
        if draft and draft.ends_before(line):
            yield draft
            draft = None
        draft = draft or _Draft(number)
        draft.add(line)
        if draft.length > MAX_GAME_LENGTH:
            raise KeelbackError(
                f"the game at line {draft.line} is longer than {MAX_GAME_LENGTH:,} characters"
            )
    if draft:
        yield draft


def _tidy_tags(text: str) -> dict[str, str]:
    tags = {}
    for line in text.split("\n") if text else ():
        if not _TAG.match(line):
            raise KeelbackError(f"cannot read the tag {line[:80]}")
        for name, value in _TAG.findall(line):
            tags[_KNOWN_TAGS.get(name.lower(), name)] = value.strip()
    if tags.get("Variant", "").lower() in _STANDARD_VARIANTS:
        tags.pop("Variant", None)
    if not tags.get("FEN"):
        tags.pop("FEN", None)
    if "Result" in tags:
        tags["Result"] = tags["Result"].translate(_TYPOGRAPHY)
    return tags


def _check_start(tags: dict[str, str]) -> None:
    headers = chess.pgn.Headers(tag for tag in tags.items() if tag[0] in ("Variant", "FEN"))
    if "Variant" in headers and not headers.is_chess960():
        raise KeelbackError(f"it is a game of {headers['Variant']}, not of chess or Chess960")
    if "FEN" in headers:
        try:
            make_searchable(headers.board())
        except ValueError as error:
            raise KeelbackError(f"its FEN tag is wrong: {error}") from error


def _tidy_moves(text: str) -> str:
    pieces = _COMMENT.split(text)  # moves and comments in turn
    if len(pieces) > 1 and pieces[-2].startswith("{") and not pieces[-2].endswith("}"):
        raise KeelbackError("a comment is opened with { and never closed")
    for index in range(0, len(pieces), 2):
        code = pieces[index] if pieces[index].isascii() else pieces[index].translate(_TYPOGRAPHY)
        pieces[index] = _LOWER_CASE_CASTLING.sub(lambda castling: castling[0].upper(), code)
        for word in _MOVE_LIKE_WORD.findall(code):
            if not _MOVE.fullmatch(word) and any(map(str.isdigit, word)):
                raise KeelbackError(
                    f"cannot read the move {word[:20]}: pieces are K, Q, R, B and N,"
                    " and squares a1 to h8"
                )
    return "".join(pieces)


class _StrictBuilder(chess.pgn.GameBuilder[chess.pgn.Game]):
    """Stops at the first bad move, where python-chess would log it and return half a game."""

    def __init__(self, variations: bool, plies: int | None, null_moves: bool) -> None:
        super().__init__()
        self._variations = variations
        self._plies = plies
        self._null_moves = null_moves

    def begin_variation(self) -> chess.pgn.SkipType | None:  # type: ignore[override]
        if not self._variations:
            return chess.pgn.SKIP
        super().begin_variation()
        return None

    def end_variation(self) -> None:
        if self._variations:
            super().end_variation()

    def begin_parse_san(self, board: chess.Board, san: str) -> chess.pgn.SkipType | None:
        self._board, self._san = board, san
        return chess.pgn.SKIP if len(board.move_stack) == self._plies else None

    def visit_move(self, board: chess.Board, move: chess.Move) -> None:
        if not move and len(self.variation_stack) == 1 and not self._null_moves:
            raise KeelbackError(f"the null move {self._numbered_move()} is not legal in a game")
        super().visit_move(board, move)

    def handle_error(self, error: Exception) -> None:
        fault = "ambiguous" if isinstance(error, chess.AmbiguousMoveError) else "illegal"
        raise KeelbackError(f"{fault} move {self._numbered_move()}") from error

    def _numbered_move(self) -> str:
        dots = "." if self._board.turn == chess.WHITE else "..."
        return f"{self._board.fullmove_number}{dots} {self._san}"
