"""Parsing one game. Every word of it is kept, or named with its line."""

import re
from bisect import bisect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import chess
import chess.pgn

from ..common.errors import KeelbackError
from .comments import add_comment
from .pgn_games import GameText
from .tags import parse_tags
from .words import MOVE_KINDS, NAGS, Words, parse_move, plain_result

MAX_NESTING = 1000  # variations within variations
MAX_PLIES = 20_000  # the rules end any game before this

_NO_BRACES = str.maketrans("{}", "()")


def parse_game(
    text: GameText,
    *,
    variations: bool = True,
    plies: int | None = None,
    null_moves: bool = False,
    warn: Callable[[str], object] = lambda _: None,
) -> chess.pgn.Game:
    """The game, or a KeelbackError that says what is wrong with its main line.

    A fault in a variation turns the rest of that into a comment, and `warn` hears of it.
    Variations that are not wanted, and moves after the first `plies`, are not read.
    """
    game = chess.pgn.Game()
    game.headers = parse_tags(text.tags)
    game.headers["Result"] = plain_result(game.headers["Result"])
    for _, comment in Words(text.preface):
        add_comment(game, _comment_text(comment))
    _Reader(game, text, variations, plies, null_moves, warn).read()
    return game


@dataclass
class _Branch:
    """The main line, or an open variation."""

    node: chess.pgn.GameNode  # its last move, or what it will branch from
    start: int = 0  # of its bracket in the text
    length: int = 0
    early_comments: list[str] = field(default_factory=list)  # these wait for its first move
    early_nags: set[int] = field(default_factory=set)


class _BadWordError(KeelbackError):
    pass


@dataclass
class _Reader:
    game: chess.pgn.Game
    source: GameText
    variations: bool
    plies: int | None
    null_moves: bool
    warn: Callable[[str], object]

    def read(self) -> None:
        self._words, self._board = Words(self.source.moves), self.game.board()
        self._branches = [_Branch(self.game)]
        self._has_result, self._numbering = False, 0
        for kind, word in self._words:
            try:
                self._take(kind, word)
            except _BadWordError as fault:
                if len(self._branches) == 1:
                    raise KeelbackError(self._placed(str(fault))) from None
                self.warn(self._placed(f"{fault}; the rest of that variation is now a comment"))
                self._close_as_comment()
        if len(self._branches) > 1:
            raise self._unclosed_variation()
        add_comment(self.game, _nag_text(self._branches[0].early_nags))

    def _take(self, kind: str, word: str) -> None:
        if kind in MOVE_KINDS:
            self._move(kind, word)
        elif kind == "number":
            self._number(int(word.rstrip(".").rstrip()))
        elif kind == "comment":
            self._comment(self._closed(word))
        elif kind in ("nag", "symbol"):
            self._nag(NAGS.get(word) or int(word[1:]))
        elif kind == "open":
            self._open()
        elif kind == "close":
            self._close()
        elif kind == "result":
            self._result(plain_result(word))
        elif kind == "remark":
            self._comment(self._words.as_written)
        elif kind == "check":
            if not self._board.is_check():
                self.warn(self._placed(f"the sign {word} is dropped, for there is no check"))
        else:
            raise _BadWordError(
                f"cannot read the move {self._words.as_written[:40]}:"
                " pieces are K, Q, R, B and N, squares a1 to h8, and remarks go in { }"
            )

    def _move(self, kind: str, word: str) -> None:
        board, branch, is_main = self._board, self._branches[-1], len(self._branches) == 1
        if len(board.move_stack) == self.plies:
            self._skip_branch()
            if not is_main:
                self._close()
            return
        if len(board.move_stack) == MAX_PLIES:
            raise KeelbackError(f"it is longer than {MAX_PLIES:,} plies")
        if self._has_result and is_main:
            raise _BadWordError(f"the move {self._words.as_written} comes after the result")
        try:
            move = parse_move(board, kind, word)
        except KeelbackError as fault:
            raise _BadWordError(f"{fault} move {self._numbered_move()}") from None
        if not move and board.is_check():
            raise _BadWordError(f"the null move {self._numbered_move()} is a pass while in check")
        if not move and is_main and not self.null_moves:
            raise _BadWordError(f"the null move {self._numbered_move()} is not legal in a game")
        introduction = " ".join(branch.early_comments)
        branch.node = branch.node.add_variation(
            move, starting_comment=introduction, nags=branch.early_nags
        )
        branch.length, branch.early_comments, branch.early_nags = branch.length + 1, [], set()
        board.push(move)
        if self.source.moves.startswith(("+", "#"), self._words.end) and board.is_check():
            self._words.pass_check_sign()

    def _number(self, number: int) -> None:
        """A wrong number is often the only sign of a missing move. Each new error is told once."""
        error = number - self._board.fullmove_number
        if error and error != self._numbering:
            self.warn(self._placed(f"the number {number} stands at move {number - error}"))
        self._numbering = error

    def _closed(self, comment: str) -> str:
        if comment[0] == "{" and not comment.endswith("}"):
            raise KeelbackError(self._placed("a comment is opened with { and never closed"))
        return _comment_text(comment)

    def _comment(self, text: str) -> None:
        branch = self._branches[-1]
        if branch.length or len(self._branches) == 1:
            add_comment(branch.node, text)
        elif text:
            branch.early_comments.append(text)

    def _nag(self, nag: int) -> None:
        branch = self._branches[-1]
        (branch.node.nags if branch.length else branch.early_nags).add(nag)

    def _result(self, result: str) -> None:
        tags = self.game.headers
        if len(self._branches) > 1:  # as at the end of another game that is quoted
            self._comment(result)
            return
        self._has_result = True
        if tags["Result"] in ("*", "", "?"):
            tags["Result"] = result
        elif result not in ("*", tags["Result"]):
            self.warn(self._placed(f"the result {result} gives way to {tags['Result'][:20]}"))
            self._comment(result)

    def _open(self) -> None:
        branch, start = self._branches[-1], self._words.start
        if len(self._branches) > MAX_NESTING:
            raise KeelbackError(self._placed(f"variations are nested over {MAX_NESTING:,} deep"))
        if not self.variations:
            self._skip_variation()
        elif branch.length and branch.node.parent:
            self._branches.append(_Branch(branch.node.parent, start))
            self._board.pop()
        else:
            self.warn(self._placed("a variation that follows no move is now a comment"))
            self._skip_variation()
            self._comment(self._text_from(start, self._words.end))

    def _close(self) -> None:
        if len(self._branches) == 1:
            raise _BadWordError("a ) closes no variation")
        closed = self._branches.pop()
        for _ in range(closed.length):
            self._board.pop()
        node = self._branches[-1].node
        assert node.move is not None
        self._board.push(node.move)
        add_comment(node, " ".join([*closed.early_comments, _nag_text(closed.early_nags)]))

    def _close_as_comment(self) -> None:
        branch, start = self._branches[-1], self._words.start
        self._skip_branch()
        if branch.length:
            self._comment(self._text_from(start, self._words.start))
        else:
            branch.early_comments = [self._text_from(branch.start, self._words.end)]
            branch.early_nags = set()
        self._close()

    def _skip_variation(self) -> None:
        self._branches.append(_Branch(self.game, self._words.start))
        self._skip_branch()
        self._branches.pop()

    def _skip_branch(self) -> None:
        """Go to its closing bracket. Of the main line, only the result is still wanted."""
        depth, is_main = 0, len(self._branches) == 1
        for kind, word in self._words:
            depth += (kind == "open") - (kind == "close")
            if kind == "comment":
                self._closed(word)
            elif is_main and kind == "result" and not depth:
                self._result(plain_result(word))
            elif depth < 0 and not is_main:
                return
        if not is_main:
            raise self._unclosed_variation()

    def _unclosed_variation(self) -> KeelbackError:
        self._words.start = self._branches[-1].start
        return KeelbackError(self._placed("a variation is opened with ( and never closed"))

    def _text_from(self, start: int, end: int) -> str:
        return " ".join(self.source.moves[start:end].translate(_NO_BRACES).split())

    def _numbered_move(self) -> str:
        dots = "." if self._board.turn == chess.WHITE else "..."
        return f"{self._board.fullmove_number}{dots} {self._words.as_written}"

    def _placed(self, message: str) -> str:
        lines = self.source.move_lines
        if not lines:
            return message
        return f"{message} (line {lines[bisect(self._line_ends, self._words.start)]})"

    @cached_property
    def _line_ends(self) -> list[int]:
        return [end.start() for end in re.finditer("\n", self.source.moves)]


def _comment_text(comment: str) -> str:
    inside = comment[1:] if comment[0] == ";" else comment[1:].removesuffix("}")
    return inside.translate(_NO_BRACES).strip()


def _nag_text(nags: set[int]) -> str:
    """For those that have no move to belong to."""
    return " ".join(f"${nag}" for nag in sorted(nags))
