"""Engines as Cute Chess has saved them, in its `engines.json`."""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import chess.engine
import platformdirs

from ..common.errors import KeelbackError
from ..common.textfile import TextFile
from .engine_spec import PROTOCOLS, EngineSpec

FILE_NAME = "engines.json"


def saved_engine(name: str, path: Path | None, common: EngineSpec) -> EngineSpec:
    """With no path, the file is the current folder's, or else Cute Chess's own."""
    own = platformdirs.user_config_path("cutechess", appauthor=False, roaming=True) / FILE_NAME
    path = path or next(filter(Path.exists, [Path(FILE_NAME), own]), None)
    if not path:
        raise KeelbackError(f"there is no {FILE_NAME} here or at {own}: give --engines-json")
    try:
        entries = {entry["name"]: entry for entry in json.loads("\n".join(TextFile(path)))}
        if name not in entries:
            raise KeelbackError(f"{path} has no engine {name!r}, but: {', '.join(entries)}")
        return _spec(entries[name], common)
    except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
        cause = f"an entry has no {error}" if isinstance(error, KeyError) else error
        raise KeelbackError(f"{path} is not a list of Cute Chess's engines: {cause}") from error


def _spec(entry: Any, common: EngineSpec) -> EngineSpec:
    protocol = entry.get("protocol", "uci").lower()
    if protocol not in PROTOCOLS:
        raise ValueError(f"it names the protocol {protocol!r}")
    # Cute Chess saves every option that the engine has. Only those that were changed matter.
    options = [
        (option["name"], value if isinstance(value, str) else json.dumps(value))
        for option in entry.get("options", [])
        if (value := option.get("value")) not in (None, option.get("default"))
        and option["name"].lower() not in chess.engine.MANAGED_OPTIONS
    ]
    return replace(
        common,
        command=entry["command"].strip(),
        name=" ".join(entry["name"].split()),
        options=(*options, *common.options),
        folder=entry.get("workingDirectory", "").strip(),
        protocol=protocol,
        ponder=common.ponder or bool(entry.get("ponder")),
        restarts=common.restarts or entry.get("restart") == "on",
        first_lines=tuple(line.strip() for line in entry.get("initStrings", [])),
        scores_for_white=bool(entry.get("whitepov")),
    )
