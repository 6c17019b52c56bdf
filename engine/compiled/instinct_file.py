"""The instinct that ships. Its file is the bytes of an `Instinct` record."""

import functools
from pathlib import Path

import numpy as np

from ..core.eval.instinct import Instinct

SHIPPED_INSTINCT = Path(__file__).with_name("keelback.instinct")
VERSION = 1


def load_instinct(path: Path) -> tuple[Instinct, str | None]:
    """Or a blank one, and why. That has no hunches, but a damaged installation can still play."""
    instinct = Instinct()
    try:
        content = path.read_bytes()
    except OSError as error:
        return instinct, f"cannot load the instinct {path}: {error.strerror}"
    if len(content) == Instinct.dtype.itemsize:
        instinct.data[...] = np.frombuffer(content, Instinct.dtype)[0]
    if instinct.version != VERSION:
        return Instinct(), f"cannot load the instinct {path}: it is damaged"
    return instinct, None


@functools.cache
def shipped_instinct() -> tuple[Instinct, str | None]:
    return load_instinct(SHIPPED_INSTINCT)


def bytes_of(instinct: Instinct) -> bytes:
    return bytes(instinct.data.reshape(1).view(np.uint8))
