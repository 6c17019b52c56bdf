"""The UCI loop. One thread always listens, while another carries out the commands in order.

Only `stop`, `ponderhit`, `quit`, and `isready` during a search, go ahead of their turn.
"""

import threading
from collections.abc import Callable, Iterable
from functools import partial
from queue import SimpleQueue

from ..engine.driver.control import Control
from .console import Console
from .parse import Go, find_command, parse_go
from .session import Session

QUIT_GRACE = 1.0  # seconds in which commands sent before `quit` may still be answered

Handler = Callable[[str], None]


class Loop:
    def __init__(self, console: Console, session: Session) -> None:
        self._console = console
        self._session = session
        self._queue: SimpleQueue[Callable[[], None] | None] = SimpleQueue()
        self._searches: list[tuple[Go, Control]] = []  # running, or waiting for their turn
        self._worker = threading.Thread(target=self._work, name="commands", daemon=True)
        self._is_quitting = False
        self._handlers: dict[str, Handler] = {
            "uci": self._in_turn(session.uci),
            "setoption": self._in_turn(session.setoption),
            "ucinewgame": self._in_turn(session.ucinewgame),
            "position": self._in_turn(session.position),
            "d": self._in_turn(session.draw),
            "eval": self._in_turn(session.evaluate),
            "help": self._in_turn(session.help),
            "bench": self._to_its_end(session.bench),
            "genfens": self._to_its_end(session.genfens),
            "isready": self._isready,
            "go": self._go,
            "stop": self._stop,
            "ponderhit": self._ponderhit,
            "quit": self._quit,
            "debug": lambda _: None,
            "register": lambda _: None,
        }
        self._worker.start()

    def run(self, lines: Iterable[str]) -> None:
        """Return after `quit`, or once the input has ended and its commands are done."""
        try:
            for line in lines:
                self._dispatch(line)
                if self._is_quitting:
                    return
            self._finish_input()
        finally:
            self._stop("")
            self._queue.put(None)
            self._worker.join(QUIT_GRACE)

    def _dispatch(self, line: str) -> None:
        if found := find_command(line, self._handlers):
            command, text = found
            self._handlers[command](text)
        elif line:
            note = f"unknown command {line!r}; type help for a list"
            self._queue.put(partial(self._console.note, note))

    def _in_turn(self, handler: Handler) -> Handler:
        return lambda text: self._queue.put(partial(handler, text))

    def _to_its_end(self, handler: Handler) -> Handler:
        """Scripts send `quit` right behind these, so nothing more is read until they are done."""

        def run(text: str) -> None:
            self._stop_endless_searches()
            done = threading.Event()
            self._queue.put(partial(handler, text))
            self._queue.put(done.set)
            done.wait()

        return run

    def _work(self) -> None:
        while command := self._queue.get():
            try:
                command()
            except Exception as error:  # no input may end the engine
                self._session.complain(error)

    def _isready(self, text: str) -> None:
        if self._live_searches():
            self._console.send("readyok")
        else:
            self._queue.put(partial(self._session.isready, text))

    def _go(self, text: str) -> None:
        go = parse_go(text)
        # Made here, so that the clock starts now and a `stop` right behind cannot be missed.
        control = Control(pondering=go.ponder)
        self._searches = [*self._live_searches(), (go, control)]
        self._queue.put(partial(self._session.go, go, control))

    def _stop(self, _: str) -> None:
        for _go, control in self._live_searches():
            control.stop()

    def _ponderhit(self, _: str) -> None:
        for _go, control in self._live_searches():
            control.ponderhit()

    def _quit(self, _: str) -> None:
        self._is_quitting = True

    def _finish_input(self) -> None:
        self._stop_endless_searches()
        self._queue.put(None)
        self._worker.join()

    def _stop_endless_searches(self) -> None:
        """A script's searches may finish, except those that wait for a command that cannot come."""
        for go, control in self._live_searches():
            if control.pondering or not go.ends_by_itself:
                control.stop()

    def _live_searches(self) -> list[tuple[Go, Control]]:
        return [(go, control) for go, control in self._searches if not control.stopped]
