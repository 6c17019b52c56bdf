"""Simultaneous perturbation stochastic approximation (Spall, 1992).

Nudge every number at once, each up or down by chance, and play that setting against the opposite
one. Then move a little toward the winner. The effects of the other numbers cancel over many games,
so each game teaches something about all of them.
"""

import json
import math
import random
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from ...common.errors import KeelbackError
from ...common.outputs import write_atomically
from ...engine.core.machine.tunables import TUNABLES
from .pairs import Values

VERSION = 1
# Nudges and moves shrink toward the end by Spall's exponents, after a first part that is calmer.
NUDGE_DECAY, MOVE_DECAY, CALM_SHARE = 0.101, 0.602, 0.1
DEFAULT_RATE = 0.002  # steps moved for a game won, at the end; OpenBench calls it R_end
HISTORY_POINTS = 200


@dataclass
class Tune:
    plan: dict[str, Any]  # what a run that resumes this one must agree on
    values: dict[str, float]
    pairs_done: int = 0
    history: list[tuple[int, list[float]]] = field(default_factory=list)  # games, and the values

    def rivals(self, number: int) -> tuple[Values, Values]:
        """The two settings for a pair of games."""
        rng, size = random.Random(f"{self.plan['seed']} {number}"), self._nudge_size(number)
        up, down = {}, {}
        for name, value in self.values.items():
            nudge = rng.choice((-1, 1)) * size * TUNABLES[name].step
            # Rounding at random lets a value between two whole numbers be felt.
            chance = rng.random()
            up[name] = math.floor(_in_range(name, value + nudge) + chance)
            down[name] = math.floor(_in_range(name, value - nudge) + chance)
        return up, down

    def learn(self, number: int, up: Values, down: Values, half_points: int) -> None:
        pairs, calm = self.plan["pairs"], CALM_SHARE * self.plan["pairs"]
        rate = self.plan["rate"] * ((calm + pairs) / (calm + number + 1)) ** MOVE_DECAY
        gain = rate * (half_points - 2) / self._nudge_size(number) ** 2
        for name, value in self.values.items():
            self.values[name] = _in_range(name, value + gain * (up[name] - down[name]) / 2)
        self.pairs_done += 1
        if self.pairs_done % max(pairs // HISTORY_POINTS, 1) == 0:
            self.history.append((2 * self.pairs_done, list(self.values.values())))

    def save(self, path: Path) -> None:
        write_atomically(path, json.dumps({"version": VERSION} | asdict(self)))

    def resume(self, path: Path) -> None:
        try:
            state = json.loads(path.read_bytes())
            if state["version"] > VERSION:
                raise KeelbackError(
                    f"{path} has format {state['version']}: it needs a newer Keelback"
                )
            for name, value in self.plan.items():
                if (begun := state["plan"][name]) != value:
                    raise KeelbackError(f"{path} is from a run with {name} {begun}, not {value}")
            self.values = {
                name: _in_range(name, float(state["values"][name])) for name in self.values
            }
            self.pairs_done = int(state["pairs_done"])
            self.history = [
                (int(games), [float(value) for _, value in zip(self.values, row, strict=True)])
                for games, row in state["history"]
            ]
        except (ValueError, KeyError, TypeError, OverflowError, RecursionError) as error:
            raise KeelbackError(f"{path} is not the state of a tune, or is damaged") from error

    def _nudge_size(self, number: int) -> float:
        """In steps. It falls to one."""
        return float((self.plan["pairs"] / (number + 1)) ** NUDGE_DECAY)


def _in_range(name: str, value: float) -> float:
    return max(TUNABLES[name].least, min(value, TUNABLES[name].most))
