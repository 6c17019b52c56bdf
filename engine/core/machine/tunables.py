"""Numbers that are constants in the normal build, and can be set in a tuning build.

Kernels must name one as `params.NAME`, for that is where a tuning build looks it up.
"""

import os
from dataclasses import dataclass
from typing import Any

from .records import I64, Array, Record, array

IS_TUNING_BUILD = os.environ.get("KEELBACK_TUNING") == "1"
MOST_TUNABLES = 256


@dataclass(frozen=True)
class Tunable:
    default: int
    least: int
    most: int
    step: int  # a change large enough to show in games, and small enough to do little harm


class TunedValues(Record):
    values: Array[I64] = array(MOST_TUNABLES)  # in the order of TUNABLES


TUNABLES: dict[str, Tunable] = {}


def tunable(default: int, least: int, most: int, step: int) -> int:
    """It stands for its default once `settle` has seen it."""
    declared: Any = Tunable(default, least, most, step)
    return declared  # type: ignore[no-any-return]


def settle(names: dict[str, Any]) -> None:
    TUNABLES.update({name: each for name, each in names.items() if isinstance(each, Tunable)})
    names.update({name: each.default for name, each in TUNABLES.items()})


def set_values(record: TunedValues, changes: dict[str, Any]) -> None:
    values = [changes.get(name, each.default) for name, each in TUNABLES.items()]
    record.data["values"][: len(values)] = values
