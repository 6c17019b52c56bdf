"""Saving a trainer's state, so that a run that was killed goes on where it was."""

import json
from dataclasses import astuple
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from ...common.errors import KeelbackError
from ...common.outputs import atomic_writer
from ...engine.core.eval.architecture import INPUTS
from .layers import AnyLayers, Layers
from .network_model import STATE
from .trainer import Descent, Report

VERSION = 3
# Version 1 kept each kind of state flat, in tiles of 32 neurons.
TILE_OF_VERSION_1 = np.dtype(
    [("hidden", "<f4", (INPUTS + 1, 32)), ("output", "<f4", (8, 2, 32)), ("bias", "<f4", (16,))]
)
# What a run had, if its checkpoint is older than the setting.
UNSTATED_SETTINGS = {
    "king_buckets": 1,
    "start_from": None,
    "teacher": None,
    "scale": None,
    "deep": False,
    "gpu": False,
    "starts": 0,
    "split": False,
}


class HasLayers(Protocol):
    """A model's weights and Adam's averages, by their names in `STATE`."""

    kind: type[AnyLayers]

    def layers(self, name: str = "weights") -> AnyLayers: ...
    def set_layers(self, name: str, layers: AnyLayers) -> None: ...


def save_checkpoint(
    path: Path, trainer: Descent, model: HasLayers, settings: dict[str, Any]
) -> None:
    state = {
        "version": VERSION,
        "settings": settings,
        "steps": trainer.steps,
        "reports": [astuple(report) for report in trainer.reports],
    }
    arrays: dict[str, Any] = {
        f"{name}.{layer}": values
        for name in STATE
        for layer, values in model.layers(name)._asdict().items()
    }
    with atomic_writer(path) as file:
        np.savez(file, state=json.dumps(state), **arrays)


def restore_checkpoint(
    path: Path, trainer: Descent, model: HasLayers, settings: dict[str, Any]
) -> None:
    """If this raises a KeelbackError, nothing has been changed."""
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            if stored.zip is None or stored.zip.testzip():
                raise ValueError("a checksum fails")
            state = json.loads(stored["state"].item())
            _check_same_run(path, state, settings)
            layers = {
                name: _migrated(stored[name], name, state["settings"]["buckets"])
                if state["version"] == 1
                else model.kind(*(stored[f"{name}.{layer}"] for layer in model.kind._fields))
                for name in STATE
            }
            steps, reports = state["steps"], [Report(*report) for report in state["reports"]]
    except (KeelbackError, MemoryError, PermissionError):
        raise
    except Exception as error:  # a damaged archive can fail in any way at all
        raise KeelbackError(f"{path} is damaged") from error
    for name in STATE:
        model.set_layers(name, layers[name])
    trainer.steps, trainer.reports = steps, reports


def _check_same_run(path: Path, state: Any, settings: dict[str, Any]) -> None:
    if state["version"] > VERSION:
        raise KeelbackError(f"{path} has format {state['version']}, which needs a newer Keelback")
    begun = UNSTATED_SETTINGS | state["settings"]
    for name, value in settings.items():
        if begun[name] != value:
            raise KeelbackError(f"{path} is from a run with {name} {begun[name]}, not {value}")


def _migrated(flat: np.ndarray, name: str, buckets: int) -> Layers:
    tiles = flat.view(TILE_OF_VERSION_1)
    hidden, output = (np.concatenate(tiles[layer], axis=-1) for layer in ("hidden", "output"))
    # With one king bucket, the shared averages are the same as its own.
    copies = 1 if name == "weights" else 2
    return Layers(np.stack([hidden] * copies), output[:buckets], tiles["bias"][0, :buckets])
