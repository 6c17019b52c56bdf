"""Saving a trainer's state, so that a run that was killed goes on where it was."""

import json
import zipfile
import zlib
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np

from ..engine.errors import KeelbackError
from ..engine.outputs import atomic_writer
from .trainer import Report, Trainer

VERSION = 1
ARRAYS = ("weights", "means", "squares")


def save_checkpoint(path: Path, trainer: Trainer, settings: dict[str, Any]) -> None:
    state = {
        "version": VERSION,
        "settings": settings,
        "steps": trainer.adam.steps,
        "reports": [astuple(report) for report in trainer.reports],
    }
    arrays = {name: getattr(trainer.adam, name) for name in ARRAYS}
    with atomic_writer(path) as file:
        np.savez(file, state=json.dumps(state), **arrays)


def restore_checkpoint(path: Path, trainer: Trainer, settings: dict[str, Any]) -> None:
    try:
        with path.open("rb") as file, np.lib.npyio.NpzFile(file) as stored:
            state = json.loads(stored["state"].item())
            if state["version"] > VERSION:
                raise KeelbackError(
                    f"{path} has format {state['version']}: it needs a newer Keelback"
                )
            for name, value in settings.items():
                if state["settings"][name] != value:
                    raise KeelbackError(
                        f"{path} is from a run with {name} {state['settings'][name]}, not {value}: "
                        "repeat its settings to go on with it, or add --overwrite to start again"
                    )
            for name in ARRAYS:
                getattr(trainer.adam, name)[:] = stored[name]
            trainer.adam.steps = state["steps"]
            trainer.reports = [Report(*report) for report in state["reports"]]
    except (ValueError, KeyError, TypeError, EOFError, zipfile.BadZipFile, zlib.error) as error:
        raise KeelbackError(f"{path} is damaged: add --overwrite to start again") from error
