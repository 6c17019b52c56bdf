"""Another UCI engine, for speed comparisons."""

import re

import chess

from ...common.errors import KeelbackError
from ...runners.sole_engine import SoleEngine

SEARCH_PATIENCE = 3600.0  # seconds
PERFT_CHECK_PATIENCE = 5.0


class Peer(SoleEngine):
    def set_up(self, board: chess.Board, hash_mb: int) -> None:
        self.run(self.engine.set_if_offered({"Hash": hash_mb, "Threads": 1}))
        if self.engine.has_option("UCI_Chess960"):
            switch = str(board.chess960).lower()
            self.run(self.engine.tell(f"setoption name UCI_Chess960 value {switch}"))
        self.run(self.engine.tell(f"ucinewgame\nposition fen {board.fen()}"))

    def search(self, depth: int) -> int:
        """The nodes that it says it searched."""
        answer = self.run(self.engine.ask(f"go depth {depth}", b"bestmove", SEARCH_PATIENCE))
        counts = re.findall(rb" nodes (\d+)", answer)
        if not counts or not int(counts[-1]):
            raise KeelbackError(f"{self.name} does not report its nodes")
        return int(counts[-1])

    def check_has_perft(self) -> None:
        """An engine without `go perft` would take it for an endless search."""
        self.set_up(chess.Board(), 1)
        self.perft(1, PERFT_CHECK_PATIENCE)

    def perft(self, depth: int, patience: float = SEARCH_PATIENCE) -> int:
        answer = self.run(self.engine.ask(f"go perft {depth}", b"Nodes searched", patience))
        if not (count := re.search(rb"Nodes searched\D*(\d+)", answer)):
            raise KeelbackError(f"{self.name} does not report its perft count")
        return int(count[1])
