"""A chart of the first engine's Elo and its interval, as the games came in."""

from collections.abc import Iterator
from pathlib import Path

from ...common.charts import chart
from ...common.terminal import printable
from ..stats.elo import estimate
from .match import Match

MAX_POINTS = 1000
MAX_MARGIN = 800  # Elo; an interval with no end is drawn this wide
PADDING = 0.05
SETTLING_SHARE = 0.1  # the wild start of a match does not get to set the vertical scale


def elo_curve(history: list[int]) -> Iterator[tuple[int, float, float, float]]:
    """Games, Elo, and the ends of the interval, from when there is one."""
    pairs = [0] * 5
    step = max(1, len(history) // MAX_POINTS)
    for count, half_points in enumerate(history, 1):
        pairs[half_points] += 1
        result = estimate(pairs) if (len(history) - count) % step == 0 else None
        if result and result.low is not None and result.high is not None:
            low = max(result.low, result.elo - MAX_MARGIN)
            yield 2 * count, result.elo, low, min(result.high, result.elo + MAX_MARGIN)


def title_of(match: Match) -> str:
    opponent = match.names[1] if len(match.names) == 2 else "the field"
    return printable(f"{match.names[0]} against {opponent}")


def vertical_range(curve: list[tuple[int, float, float, float]]) -> tuple[float, float]:
    _, _, low, high = zip(*curve[int(SETTLING_SHARE * len(curve)) :], strict=True)
    bottom, top = min(0, *low), max(0, *high)
    return bottom - PADDING * (top - bottom), top + PADDING * (top - bottom)


def plot(match: Match, path: Path) -> None:
    curve = list(elo_curve(match.standings.history))
    with chart(path) as axes:
        axes.set_title(title_of(match), parse_math=False)
        axes.set(xlabel="Games", ylabel="Elo")
        axes.axhline(0, color="grey", linewidth=0.8)
        if not curve:
            note = "Too few games, or too one-sided, for an interval"
            axes.text(0.5, 0.6, note, horizontalalignment="center", transform=axes.transAxes)
            return
        games, elo, low, high = zip(*curve, strict=True)
        axes.plot(games, elo, marker="o", markevery=[-1], label=f"Elo, ending at {elo[-1]:+.1f}")
        axes.fill_between(games, low, high, alpha=0.2, label="95% interval")
        axes.set_ylim(*vertical_range(curve))
        axes.legend()
