"""Another UCI engine, for speed comparisons."""

import re

import chess

from ...common.errors import KeelbackError
from ...runners.bare_engine import BareEngine
from ...runners.launch import find_program

SEARCH_PATIENCE = 3600.0  # seconds
PERFT_CHECK_PATIENCE = 5.0


class Peer(BareEngine):
    def __init__(self, command: str) -> None:
        super().__init__(find_program(command), command)

    def set_up(self, board: chess.Board, hash_mb: int) -> None:
        options = {"Hash": hash_mb, "Threads": 1, "UCI_Chess960": str(board.chess960).lower()}
        for name, value in options.items():
            if self.has_option(name):
                self.tell(f"setoption name {name} value {value}")
        self.tell(f"ucinewgame\nposition fen {board.fen()}")

    def search(self, depth: int) -> int:
        """The nodes that it says it searched."""
        answer = self.ask(f"go depth {depth}\n".encode(), b"bestmove", SEARCH_PATIENCE)
        counts = re.findall(rb" nodes (\d+)", answer)
        if not counts or not int(counts[-1]):
            raise KeelbackError(f"{self.name} does not report its nodes")
        return int(counts[-1])

    def check_has_perft(self) -> None:
        """An engine without `go perft` would take it for an endless search."""
        self.set_up(chess.Board(), 1)
        self.ask(b"go perft 1\n", b"Nodes searched", PERFT_CHECK_PATIENCE)

    def perft(self, depth: int) -> int:
        answer = self.ask(f"go perft {depth}\n".encode(), b"Nodes searched", SEARCH_PATIENCE)
        if not (count := re.search(rb"Nodes searched\D*(\d+)", answer)):
            raise KeelbackError(f"{self.name} does not report its perft count")
        return int(count[1])
