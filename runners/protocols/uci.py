"""UCI. python-chess starts the engine, sets its options and analyses.

Moves in games go past it: it would spend longer on each than a fast engine thinks. Here the output
is only collected until `bestmove`, and one `info` line of it is parsed.
"""

import asyncio
import re
import time
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import chess
import chess.engine

from .base import STANDARD_OUTPUT, EngineProtocol, Thought
from .listener import Listener

MOST_BYTES_KEPT = 1 << 22  # of one answer; an engine may print without end

_SCORE = re.compile(r"\bscore\s+(cp|mate)\s+([-+]?\d{1,18})")
_COUNT = re.compile(r"\s(depth|seldepth|nodes|nps)\s+(\d{1,18})")
_PV = re.compile(r"\spv((?:\s+[a-h][1-8]\w*)+)")
_INFO_STRING = re.compile(r"\s*info\s+string")
_LESSER_LINE = re.compile(r"multipv\s+(?!1\b)\d")
_BESTMOVE = re.compile(rb"^[ \t]*bestmove\b.*\n", re.MULTILINE)


@dataclass
class _Answer:
    last_word: bytes
    whole: asyncio.Future[float]  # the time at which it was
    output: bytearray = field(default_factory=bytearray)
    searched: int = 0  # bytes in which the last word is known not to be

    def add(self, data: bytes) -> bool:
        """Is it whole now?"""
        self.output += data
        if b"\n" not in data:
            return False
        end = self.output.rfind(b"\n") + 1
        if self.output.find(self.last_word, self.searched, end) >= 0 and (
            self.last_word != b"bestmove" or _BESTMOVE.search(self.output, self.searched)
        ):
            return True
        excess = MOST_BYTES_KEPT // 2 if end > MOST_BYTES_KEPT else 0
        del self.output[:excess]
        self.searched = end - excess
        return False


class Uci(EngineProtocol, chess.engine.UciProtocol):
    def __init__(self) -> None:
        super().__init__()
        self._answer: _Answer | None = None
        self._told, self._plies_told = "", 0  # the last `position` of this game
        self._pondering: tuple[str, _Answer] | None = None  # on this position
        self._output = ""
        self._arrival = 0.0  # of the latest output

    @property
    def plays_chess960(self) -> bool:
        return "UCI_Chess960" in self.options

    async def new_game(self) -> None:
        await self.rest()
        self.send_line("ucinewgame")
        self.first_game, self._told = False, ""
        await self.rest()

    async def rest(self) -> None:
        await self._stop_pondering()
        await self.ask("isready", b"readyok")

    async def ask(self, question: str, last_word: bytes) -> bytes:
        """The output as it comes, up to the end of a line that has `last_word` in it."""
        answer = self._send(question, last_word)
        await self._whole(answer)
        return bytes(answer.output)

    async def think(
        self, board: chess.Board, limit: chess.engine.Limit, ponder: bool
    ) -> tuple[chess.Move, Thought]:
        self.move_line = ""
        if not self._told:
            await self._set_up_game(board, ponder)
        position = self._position_of(board)
        started = time.perf_counter()  # a wrong guess is stopped on the engine's own clock
        if self._pondering and self._pondering[0] == position and self._answer:
            answer, self._pondering = self._answer, None
            self.send_line("ponderhit")
        else:
            await self._stop_pondering()
            answer = self._send(f"{position}\ngo{_arguments(limit)}", b"bestmove")
        seconds = await self._whole(answer) - started

        found = _BESTMOVE.search(answer.output, answer.searched)
        assert found
        self._output = answer.output[: found.start()].decode(errors="replace")
        self.move_line = found[0].decode(errors="replace").strip()
        _, *words = self.move_line.split()
        move = _legal_move(board, words[0]) if words else None
        if not move:
            raise chess.engine.EngineError("illegal move")
        if ponder and words[1:2] == ["ponder"] and len(words) > 2:
            self._ponder(board, move, words[2], _after_move(limit, board.turn, seconds))
        return move, _thought(seconds, self._verdict_line())

    def reports(self) -> list[Thought]:
        lines = list(self._scored_lines())
        last = next((line for line in lines if not _LESSER_LINE.search(line)), "")
        return [_thought(0, line, trusts_bounds=False) for line in [*reversed(lines), last]]

    def line_received(self, line: str) -> None:
        if line.lstrip().startswith("bestmove"):  # in python-chess's analysis
            self.move_line = line

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        super().connection_made(transport)
        assert self.transport
        self._listener = Listener(self.transport.get_pipe_transport(STANDARD_OUTPUT))

    def pipe_data_received(self, fd: int, data: bytes | str) -> None:
        assert not isinstance(data, str)
        data = bytes(data)  # Windows gives a bytearray
        if self._answer and fd == STANDARD_OUTPUT:
            self._arrival = time.perf_counter()
            data = self._listener.gathered(data)
        super().pipe_data_received(fd, data)

    def takes_raw(self, data: bytes) -> bool:
        if not (answer := self._answer):
            return False
        if answer.add(data):
            self._answer = None
            if not answer.whole.done():
                answer.whole.set_result(self._arrival)
        return True

    def connection_lost(self, exc: Exception | None) -> None:
        super().connection_lost(exc)
        self._abandon_answer()

    def _send(self, question: str, last_word: bytes) -> _Answer:
        self._answer = answer = _Answer(last_word, self.loop.create_future())
        if self.returncode.done():
            self._abandon_answer()
        else:
            self.send_line(question)
        return answer

    async def _whole(self, answer: _Answer) -> float:
        if self.exchanges_under_way == 1:  # or another game's engine would lose time
            for data in self._listener.pieces():
                self.pipe_data_received(STANDARD_OUTPUT, data)
                if answer.whole.done():
                    break
        await asyncio.sleep(0)  # the loop must get its turn even so
        return await answer.whole

    def _abandon_answer(self) -> None:
        answer, self._answer = self._answer, None
        if answer and not answer.whole.done():
            answer.whole.set_exception(chess.engine.EngineTerminatedError())
            answer.whole.exception()  # nobody may be waiting, if it was pondering

    async def _set_up_game(self, board: chess.Board, ponder: bool) -> None:
        if board.chess960 and not self.plays_chess960:
            raise chess.engine.EngineError("it does not support UCI_Chess960")
        analyses = bool(self.target_config.get("UCI_AnalyseMode"))
        wanted = {"UCI_Chess960": board.chess960, "Ponder": ponder, "UCI_AnalyseMode": analyses}
        changed = [name for name in wanted if self.config.get(name, wanted[name]) != wanted[name]]
        for name in changed:
            self.config[name] = wanted[name]
            self.send_line(f"setoption name {name} value {str(wanted[name]).lower()}")
        if changed:
            await self.rest()
        fen = board.root().fen(shredder=board.chess960, en_passant="fen")
        self._told = "position " + ("startpos" if fen == chess.STARTING_FEN else f"fen {fen}")
        self._plies_told = 0

    def _position_of(self, board: chess.Board) -> str:
        self._told = self._extended(board.move_stack[self._plies_told :])
        self._plies_told = len(board.move_stack)
        return self._told

    def _extended(self, moves: list[chess.Move]) -> str:
        keyword = ["moves"] if moves and not self._plies_told else []
        return " ".join([self._told, *keyword, *map(chess.Move.uci, moves)])

    def _ponder(
        self, board: chess.Board, move: chess.Move, guess: str, limit: chess.engine.Limit
    ) -> None:
        after = board.copy(stack=False)
        after.push(move)
        if reply := _legal_move(after, guess):
            position = self._extended([move, reply])
            answer = self._send(f"{position}\ngo ponder{_arguments(limit)}", b"bestmove")
            self._pondering = position, answer

    async def _stop_pondering(self) -> None:
        pondering, self._pondering = self._pondering, None
        if pondering and not pondering[1].whole.done():
            self.send_line("stop")
            await pondering[1].whole

    def _scored_lines(self) -> Iterator[str]:
        """The latest first."""
        text, end = self._output, len(self._output)
        while (word := text.rfind("score", 0, end)) >= 0:
            end = text.rfind("\n", 0, word) + 1
            if not _INFO_STRING.match(line := text[end : text.index("\n", word)]):
                yield line

    def _verdict_line(self) -> str:
        """The best line's last exact score, or else its last bound."""
        bound = ""
        for line in self._scored_lines():
            if not _LESSER_LINE.search(line):
                if "bound" not in line:
                    return line
                bound = bound or line
        return bound


def _legal_move(board: chess.Board, word: str) -> chess.Move | None:
    try:
        return board.parse_uci(word)
    except ValueError:
        return None


def _arguments(limit: chess.engine.Limit) -> str:
    def milliseconds(seconds: float | None, least: int) -> int | None:
        return None if seconds is None else max(least, round(seconds * 1000))

    values = {
        "wtime": milliseconds(limit.white_clock, 1),
        "btime": milliseconds(limit.black_clock, 1),
        "winc": milliseconds(limit.white_inc, 0),
        "binc": milliseconds(limit.black_inc, 0),
        "movestogo": limit.remaining_moves or None,
        "depth": limit.depth,
        "nodes": limit.nodes,
        "movetime": milliseconds(limit.time, 1),
    }
    return "".join([f" {name} {value}" for name, value in values.items() if value is not None])


def _after_move(
    limit: chess.engine.Limit, mover: chess.Color, seconds: float
) -> chess.engine.Limit:
    """The clocks as they will about be at the mover's next turn."""
    if limit.white_clock is None or limit.black_clock is None:
        return limit
    return replace(
        limit,
        white_clock=limit.white_clock + (limit.white_inc or 0) - seconds * (mover == chess.WHITE),
        black_clock=limit.black_clock + (limit.black_inc or 0) - seconds * (mover == chess.BLACK),
        remaining_moves=limit.remaining_moves and limit.remaining_moves - 1,
    )


def _thought(seconds: float, info: str, trusts_bounds: bool = True) -> Thought:
    counts = {name: int(value) for name, value in _COUNT.findall(info)}
    pv, found = _PV.search(info), _SCORE.search(info)
    score = None
    if found and (trusts_bounds or "bound" not in info):
        score = (chess.engine.Cp if found[1] == "cp" else chess.engine.Mate)(int(found[2]))
    return Thought(seconds, score, pv=" ".join(pv[1].split()) if pv else "", **counts)
