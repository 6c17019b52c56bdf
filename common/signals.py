"""Being told to end is the same as Ctrl-C, so a command keeps the same work either way."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager

ENDINGS = [getattr(signal, name) for name in ("SIGTERM", "SIGHUP") if hasattr(signal, name)]


class Terminated(KeyboardInterrupt):
    def __init__(self, signal_number: int) -> None:
        self.signal_number = signal_number


@contextmanager
def endings_as_interrupts() -> Iterator[None]:
    heeded = [each for each in ENDINGS if signal.getsignal(each) == signal.SIG_DFL]  # see nohup

    def interrupt(signal_number: int, _: object) -> None:
        for each in heeded:  # a closing terminal sends two, and the second must not stop the saving
            signal.signal(each, lambda *_: None)
        raise Terminated(signal_number)

    for each in heeded:
        signal.signal(each, interrupt)
    try:
        yield
    finally:
        for each in heeded:
            signal.signal(each, signal.SIG_DFL)
