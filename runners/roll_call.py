"""Starting each engine once before the real work, to learn its name and to fail early."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from ..common.errors import KeelbackError
from ..common.terminal import warn
from .engine_pool import EnginePool, EngineWorkers
from .engine_spec import EngineSpec
from .running_engine import ForfeitError


def call_roll(
    workers: EngineWorkers, engines: Sequence[EngineSpec], chess960: bool = False
) -> list[EngineSpec]:
    """The same engines, each with a name of its own."""
    given = Counter(engine.name for engine in engines if engine.name)
    for name, count in given.items():
        if count > 1:
            raise KeelbackError(f"{count} engines are named {name}: give each its own name")
    (answers,) = workers.map_unordered(_ask_names, [(engines, chess960)])
    taken = set(given)
    named = []
    for engine, (own_name, lacking) in zip(engines, answers, strict=True):
        name = engine.name or _unused(" ".join(own_name.split()) or engine.command, taken)
        taken.add(name)
        for option in lacking:
            warn(f"{name} has no option {option}, and plays without it")
        named.append(replace(engine, name=name))
    return named


async def _ask_names(
    pool: EnginePool, task: tuple[Sequence[EngineSpec], bool]
) -> list[tuple[str, list[str]]]:
    engines, chess960 = task
    names = []
    for engine in engines:
        async with pool.borrow(engine) as player:
            if chess960 and not player.plays_chess960:
                raise KeelbackError(f"{engine.command} cannot play Chess960")
            try:
                await player.rest()
            except ForfeitError as failure:
                raise KeelbackError(f"{engine.command} did not get ready: it {failure}") from None
            names.append((player.name, player.lacking))
    return names


def _unused(name: str, taken: set[str]) -> str:
    candidate, number = name, 1
    while candidate in taken:
        number += 1
        candidate = f"{name} #{number}"
    return candidate
