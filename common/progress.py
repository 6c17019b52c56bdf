"""One line of progress on standard error, for commands that take a while."""

import sys
from typing import TYPE_CHECKING, NoReturn

from tqdm import tqdm

from .terminal import printable, warn

if TYPE_CHECKING:
    Bar = tqdm[NoReturn]
else:
    Bar = tqdm

TERMINAL_INTERVAL = 0.1  # seconds between redraws
LOG_INTERVAL = 10.0  # seconds between lines, when the output is a file or a pipe
FIGURES = "{n_fmt}/{total_fmt}{unit}, {rate_noinv_fmt}, {remaining} left{postfix}"


class _LoggedBar(Bar):
    """Whole lines, where tqdm would go back and rub out."""

    def display(self, msg: str | None = None, pos: int | None = None) -> None:
        if msg is None:
            warn(str(self))

    def clear(self, nolock: bool = False) -> None:
        pass


def progress_bar(total: int | None, unit: str, done: int = 0) -> Bar:
    """Use it in a `with` block. `done` is an earlier run's work, and no part of the rate."""
    on_terminal = sys.stderr.isatty()
    interval = TERMINAL_INTERVAL if on_terminal else LOG_INTERVAL
    kind: type[Bar] = tqdm if on_terminal else _LoggedBar
    return kind(
        total=total,
        initial=done,
        unit=f" {unit}",
        unit_scale=(total or 0) >= 1_000_000,
        bar_format="{l_bar}{bar}| " + FIGURES if on_terminal else FIGURES,
        mininterval=interval,
        miniters=0,
        delay=interval,
        smoothing=0,
        leave=False,
    )


def advance(bar: Bar, amount: float = 1, text: str = "") -> None:
    bar.set_postfix_str(printable(text), refresh=False)
    bar.update(amount)


def note(message: str) -> None:
    """Print a message that stays, above any progress line."""
    if sys.stderr.isatty():
        tqdm.write(printable(message), sys.stderr)
    else:
        warn(message)
