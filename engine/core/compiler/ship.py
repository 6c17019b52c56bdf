"""Puts bitcode into this copy of the package: `python -m keelback.engine.core.compiler.ship`.

Its arguments are the packages whose entry points are wanted.
"""

import importlib
import pkgutil
import sys
from collections.abc import Iterable

from ..machine.cache import SHIPPED_FOLDER, file_name, read_code, write_code
from ..machine.jit import EntryPoint
from ..machine.processor import VARIANTS
from .bitcode import compile_to_bitcode


def entry_points_in(package: str) -> set[EntryPoint]:
    listed = pkgutil.walk_packages(importlib.import_module(package).__path__, f"{package}.")
    modules = [importlib.import_module(module.name) for module in listed]
    return {each for m in modules for each in vars(m).values() if isinstance(each, EntryPoint)}


def ship(packages: Iterable[str]) -> None:
    stale = set(SHIPPED_FOLDER.glob("*"))
    for entry in set().union(*map(entry_points_in, packages)):
        for variant in VARIANTS:
            path = SHIPPED_FOLDER / file_name(entry, variant)
            stale.discard(path)
            if not read_code(path):
                write_code(path, compile_to_bitcode(entry, variant))
    for path in stale:
        path.unlink()


if __name__ == "__main__":
    ship(sys.argv[1:])
