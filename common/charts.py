"""Drawing a chart into a file. Matplotlib is optional, so it is imported only to draw."""

import importlib.util
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from .errors import KeelbackError
from .outputs import atomic_writer

if TYPE_CHECKING:
    from matplotlib.axes import Axes

SUFFIXES = (".png", ".svg", ".pdf")
SIZE = (8, 4.5)  # inches


def check_can_plot(path: Path) -> None:
    if path.suffix.lower() not in SUFFIXES:
        raise KeelbackError(f"cannot draw {path}: its name must end in {', '.join(SUFFIXES)}")
    if not importlib.util.find_spec("matplotlib"):
        raise KeelbackError("--plot needs Matplotlib: pip install 'keelback[plot]'")


@contextmanager
def chart(path: Path) -> Iterator["Axes"]:
    """Axes to draw on, which are saved when the block ends."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=SIZE, layout="constrained")
    axes = figure.subplots()
    axes.grid(alpha=0.3, which="both")
    yield axes
    with atomic_writer(path) as file:
        figure.savefig(file, format=path.suffix.lower().removeprefix("."))
