"""The grammar of UCI's commands. As the protocol asks, words that mean nothing are skipped."""

import re
from collections.abc import Container
from dataclasses import dataclass, field
from itertools import takewhile

import chess

from ..common.errors import KeelbackError
from ..engine.limits import Limits

SEARCH_LIMITS = ("wtime", "btime", "movetime", "depth", "nodes", "mate", "perft")
GO_NUMBERS = (*SEARCH_LIMITS, "winc", "binc", "movestogo")
GO_WORDS = (*GO_NUMBERS, "infinite", "ponder", "searchmoves")
LARGEST_NUMBER = 10**15  # anything larger is as good as endless, and would overflow in the core
FEN_FIELDS, FEN_COUNTERS = 4, 2
NUMBER = re.compile(r"[-+]?\d")
CHESS = re.compile(r"fen$|startpos$|\w*/\w*/|[NBRQK]?[a-h]?[1-8]?x?[a-h][1-8]|O-O", re.IGNORECASE)


def find_command(line: str, commands: Container[str]) -> tuple[str, str] | None:
    """The first word that is a command, and the text after it."""
    for word in re.finditer(r"\S+", line):
        if word[0] in commands:
            return word[0], line[word.end() :].strip()
    return None


def parse_setoption(text: str) -> tuple[str, str]:
    """The name and the value. Spaces inside the value are kept, for it may be a path."""
    before, *value = re.split(r"\svalue(?:\s|$)", text, maxsplit=1)
    words = before.split()
    if "name" not in words[:-1]:
        raise KeelbackError("expected setoption name NAME value VALUE")
    return " ".join(words[words.index("name") + 1 :]), "".join(value).strip()


def parse_position(text: str) -> tuple[str, list[str], list[str]]:
    """The FEN that the game starts from, its moves, and the words that were skipped."""
    words = text.split()
    end = words.index("moves") if "moves" in words else len(words)
    start = next((at for at, word in enumerate(words[:end]) if word in ("startpos", "fen")), end)
    fields = words[start + 1 : end] if words[start : start + 1] == ["fen"] else []
    counters = takewhile(NUMBER.match, fields[FEN_FIELDS : FEN_FIELDS + FEN_COUNTERS])
    fields = [*fields[:FEN_FIELDS], *counters]
    skipped = words[:start] + words[start + 1 + len(fields) : end]
    # To skip a move or a second position would be to search the wrong one.
    if start == end or (words[start] == "fen" and not fields) or any(map(CHESS.match, skipped)):
        raise KeelbackError("expected position startpos or position fen FEN, then moves MOVE ...")
    return " ".join(fields) or chess.STARTING_FEN, words[end + 1 :], skipped


@dataclass
class Go:
    """The arguments of `go`."""

    numbers: dict[str, int] = field(default_factory=dict)
    infinite: bool = False
    ponder: bool = False
    searchmoves: list[str] = field(default_factory=list)
    complaints: list[str] = field(default_factory=list)

    @property
    def ends_by_itself(self) -> bool:
        return not self.infinite and any(name in self.numbers for name in SEARCH_LIMITS)

    def limits(self, turn: chess.Color, moves: list[chess.Move] | None) -> Limits:
        ours, theirs = ("w", "b") if turn == chess.WHITE else ("b", "w")
        # Given only the opponent's clock, the best guess is that ours is like it.
        clock = self._seconds(f"{ours}time" if f"{ours}time" in self.numbers else f"{theirs}time")
        return Limits(
            depth=self._count("depth"),
            nodes=self._count("nodes"),
            mate=self._count("mate"),
            time=None if self.infinite else self._seconds("movetime"),
            clock=None if self.infinite else clock,
            increment=self._seconds(f"{ours}inc") or 0.0,
            moves_to_go=max(self.numbers.get("movestogo", 0), 0) or None,
            moves=moves,
        )

    def _count(self, name: str) -> int | None:
        return max(self.numbers[name], 1) if name in self.numbers else None

    def _seconds(self, name: str) -> float | None:
        return self.numbers[name] / 1000 if name in self.numbers else None


def parse_go(text: str) -> Go:
    """Never fails, because every `go` must be answered: what is wrong goes into `complaints`."""
    go = Go()
    for keyword, values in _grouped(text.split()):
        if keyword == "searchmoves":
            go.searchmoves += values
            continue
        go.infinite |= keyword == "infinite"
        go.ponder |= keyword == "ponder"
        if keyword in GO_NUMBERS:
            try:
                go.numbers[keyword] = max(-LARGEST_NUMBER, min(int(values[0]), LARGEST_NUMBER))
                del values[0]
            except (IndexError, ValueError):
                go.complaints.append(f"go {keyword} needs a whole number")
                continue
        if values:
            go.complaints.append(f"go ignores {' '.join(values)}")
    return go


def _grouped(words: list[str]) -> list[tuple[str, list[str]]]:
    """Each keyword, with the words between it and the next."""
    groups: list[tuple[str, list[str]]] = [("", [])]
    for word in words:
        if word in GO_WORDS:
            groups.append((word, []))
        else:
            groups[-1][1].append(word)
    return groups
