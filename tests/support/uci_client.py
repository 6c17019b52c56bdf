"""A bare-bones GUI for tests: it sends raw text to a real engine process and checks the replies.

Waits are long, so that a busy machine cannot fail a test. The clock's arithmetic has its own tests.
"""

import contextlib
import queue
import subprocess
import tempfile
import threading
from dataclasses import dataclass

import chess

from .commands import KEELBACK, PATIENCE


@dataclass
class Answer:
    """Everything that the engine printed for one `go`."""

    output: list[str]

    @property
    def move(self):
        return self.output[-1].split()[1]

    @property
    def notes(self):
        return notes(self.output)

    @property
    def infos(self):
        return [parse_info(line) for line in self.output if line.startswith("info depth")]

    @property
    def last(self):
        """The last report of the first line."""
        return [info for info in self.infos if info["multipv"] == 1][-1]

    def check_against(self, board):
        """Every move is legal and in the board's notation, and the last report agrees."""
        for moves in [self.output[-1].split()[1::2], *(info["pv"] for info in self.infos)]:
            played = board.copy()
            for text in moves:
                assert text in [move.uci() for move in played.legal_moves], self.output
                played.push_uci(text)
        assert self.last["pv"][0] == self.move
        return self


def notes(lines):
    return [line.removeprefix("info string ") for line in lines if line.startswith("info string")]


def parse_info(line):
    head, _, pv = line.partition(" pv ")
    words = head.split()
    info = {"pv": pv.split(), "score": " ".join(words[words.index("score") + 1 :][:2])}
    for name in ("depth", "multipv", "nodes", "tbhits", "time"):
        info[name] = int(words[words.index(name) + 1])
    if "wdl" in words:
        info["wdl"] = [int(word) for word in words[words.index("wdl") + 1 :][:3]]
    return info


class Client:
    def __init__(self, command=KEELBACK, **popen_arguments):
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": self._errors}
        self.process = subprocess.Popen(command, **pipes, **popen_arguments)
        self._lines = queue.SimpleQueue()
        self._listener = threading.Thread(target=self._listen, daemon=True)
        self._listener.start()
        self._defaults = {}
        self._changed = set()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.kill()
        self.process.wait()
        self._listener.join(PATIENCE)
        self.process.stdout.close()
        with contextlib.suppress(OSError):
            self.process.stdin.close()
        with self._errors:
            self._errors.seek(0)
            assert self._errors.read().decode() == ""

    def _listen(self):
        for line in self.process.stdout:
            self._lines.put(line.decode().removesuffix("\n"))
        self._lines.put(None)

    def send(self, *lines):
        """All in one write."""
        self.write("".join(f"{line}\n" for line in lines).encode())

    def write(self, data):
        self.process.stdin.write(data)
        self.process.stdin.flush()

    def read_until(self, prefix):
        lines = []
        while not (lines and lines[-1].startswith(prefix)):
            lines.append(self._lines.get(timeout=PATIENCE))
            assert lines[-1] is not None, f"the engine ended after {lines[:-1]}"
            assert "internal error" not in lines[-1]
        return lines

    def sync(self, *lines):
        """Send the lines, and return what was printed up to `readyok`, which is no `bestmove`."""
        self.send(*lines, "isready")
        output = self.read_until("readyok")[:-1]
        assert not any(line.startswith("bestmove") for line in output)
        return output

    def set(self, name, value):
        """Set an option until `reset`, and return the engine's remarks."""
        self._changed.add(name)
        return notes(self.sync(f"setoption name {name} value {value}"))

    def reset(self):
        if not self._defaults:
            for line in self.sync("uci"):
                head, _, tail = line.removeprefix("option name ").partition(" type ")
                self._defaults[head] = tail.split()[2:3]
        for name in self._changed:
            self.send(f"setoption name {name} value {self._defaults[name][0]}")
        self._changed.clear()
        self.send("stop", "ucinewgame", "position startpos", "isready")
        self.read_until("readyok")
        return self

    def answer(self):
        return Answer(self.read_until("bestmove"))

    def search(self, limits, fen=chess.STARTING_FEN, moves="", chess960=False):
        board = chess.Board(fen, chess960=chess960)
        for move in moves.split():
            board.push_uci(move)
        self.send(f"position fen {fen} moves {moves}", f"go {limits}")
        return self.answer().check_against(board)
