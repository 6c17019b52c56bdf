"""The XBoard protocol, through python-chess. It needs an engine with `ping` and `setboard`."""

import re
import time
from dataclasses import replace

import chess
import chess.engine

from .base import EngineProtocol, Thought

OWN_OPTION_NAMES = {"hash": "memory", "threads": "cores", "syzygypath": "egtpath syzygy"}
ENDS_A_TURN = ("move ", "resign", "1-0", "0-1", "1/2-1/2", "Illegal", "Error")
THINKING_LINE = re.compile(r"\s*\d+\D?\s+[-+]?\d")  # a depth, perhaps with a mark, and a score


class XBoard(EngineProtocol, chess.engine.XBoardProtocol):
    def __init__(self) -> None:
        super().__init__()
        self._started = self._ended = 0.0
        self._thought = Thought(0.0)
        self._game = object()

    @property
    def plays_chess960(self) -> bool:
        return "fischerandom" in str(self.features.get("variants", ""))

    def own_name_for(self, option: str) -> str:
        spellings = OWN_OPTION_NAMES | {name.lower(): name for name in self.options}
        return spellings.get(option.lower(), option)

    async def new_game(self) -> None:
        self._game = object()
        await self.rest()

    async def rest(self) -> None:
        await self.ping()

    async def think(
        self, board: chess.Board, limit: chess.engine.Limit, ponder: bool
    ) -> tuple[chess.Move, Thought]:
        self.move_line = ""
        self._started = time.perf_counter()  # one that is left pondering gets a move, and no `go`
        limit = replace(limit, clock_id=self._game)  # so the time control is sent once
        played = await self.play(
            board, limit, game=self._game, info=chess.engine.INFO_ALL, ponder=ponder
        )
        if not (played.move or played.resigned):
            raise chess.engine.EngineError("no move")
        info, score = played.info, played.info.get("score")
        self._thought = Thought(
            self._ended - self._started,
            score.relative if score else None,
            *(info.get("depth"), info.get("seldepth"), info.get("nodes"), info.get("nps")),
            pv=" ".join(map(chess.Move.uci, info.get("pv", []))),
        )
        return played.move or chess.Move.null(), self._thought

    def reports(self) -> list[Thought]:
        return [self._thought]

    def send_line(self, line: str) -> None:
        if line == "go":
            self._started = time.perf_counter()
        super().send_line(line)

    def line_received(self, line: str) -> None:
        if not self.move_line and line.lstrip().startswith(ENDS_A_TURN):
            self.move_line, self._ended = line, time.perf_counter()

    def _line_received(self, line: str) -> None:
        # After its move an engine ponders on the opponent's position. python-chess would take
        # those lines for the move's own, and give it the score of the other side.
        if not (self.move_line and THINKING_LINE.match(line)):
            super()._line_received(line)
