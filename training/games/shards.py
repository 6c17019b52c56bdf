"""Shards: the append-only files that hold training games. `docs/training.md` has the format."""

import json
import os
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...common.errors import KeelbackError
from ...common.outputs import write_atomically

SUFFIX = ".shard"
MAGIC = b"KEELDATA"
VERSION = 1
FILE_HEADER = struct.Struct("<8sII")  # magic, version, length of the JSON description
BATCH_HEADER = struct.Struct("<5I")  # number, games, positions, length and CRC-32 of the games
HEADER_CHECK = struct.Struct("<I")  # CRC-32 of the batch header
MAX_DESCRIPTION_BYTES = 1 << 16


@dataclass(frozen=True)
class Batch:
    """Whole games, in the 16-bit words that `game.py` describes."""

    number: int
    games: int
    positions: int
    content: bytes


@dataclass(frozen=True)
class StoredBatch:
    """Where a batch lies in a shard."""

    path: Path
    offset: int
    number: int
    games: int
    positions: int
    length: int
    checksum: int

    def read_words(self) -> np.ndarray:
        with self.path.open("rb") as file:
            file.seek(self.offset)
            content = file.read(self.length)
        if zlib.crc32(content) != self.checksum:
            raise KeelbackError(f"{self.path} is damaged: batch {self.number} fails its checksum")
        return np.frombuffer(content, "<i2").astype(np.int16)


@dataclass(frozen=True)
class Shard:
    path: Path
    description: dict[str, Any]  # what made the games
    batches: list[StoredBatch]
    whole_length: int  # anything after this is a batch that a kill cut short

    @property
    def positions(self) -> int:
        return sum(batch.positions for batch in self.batches)


def read_shard(path: Path) -> Shard:
    """Index a shard without reading its games."""
    size = path.stat().st_size
    with path.open("rb") as file:
        description = _read_description(path, file)
        batches, end = [], file.tell()
        while (batch := _read_batch_header(path, file)) and batch.offset + batch.length <= size:
            batches.append(batch)
            end = file.seek(batch.offset + batch.length)
    return Shard(path, description, batches, end)


def shard_paths(paths: Iterable[Path]) -> list[Path]:
    """These shards, and those in these folders, each once."""
    files: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise KeelbackError(f"{path} does not exist")
        found = sorted(path.glob(f"*{SUFFIX}")) if path.is_dir() else [path]
        if not found:
            raise KeelbackError(f"{path} has no {SUFFIX} files: `keelback datagen` makes them")
        files.update((file.resolve(), file) for file in found)
    return list(files.values())


def open_shard(path: Path, description: dict[str, Any]) -> Shard:
    """Create a shard, or make one that the same settings began ready for more batches."""
    if not path.exists():
        text = json.dumps(description).encode()
        write_atomically(path, FILE_HEADER.pack(MAGIC, VERSION, len(text)) + text)
    shard = read_shard(path)
    for key in description | shard.description:
        if (begun := shard.description.get(key)) != description.get(key):
            raise KeelbackError(
                f"{path} was begun with {key} {begun!r}, not {description.get(key)!r}: "
                "repeat its settings to go on with it, or choose another --seed"
            )
    os.truncate(path, shard.whole_length)
    return shard


def append_batch(path: Path, batch: Batch) -> None:
    content = batch.content
    header = BATCH_HEADER.pack(
        batch.number, batch.games, batch.positions, len(content), zlib.crc32(content)
    )
    with path.open("ab") as file:
        file.write(header + HEADER_CHECK.pack(zlib.crc32(header)) + content)
        file.flush()
        os.fsync(file.fileno())


def _read_description(path: Path, file: BinaryIO) -> dict[str, Any]:
    header = file.read(FILE_HEADER.size)
    if len(header) < FILE_HEADER.size or not header.startswith(MAGIC):
        raise KeelbackError(f"{path} is not a Keelback shard")
    _, version, length = FILE_HEADER.unpack(header)
    if version > VERSION:
        raise KeelbackError(f"{path} has shard format {version}: it needs a newer Keelback")
    try:
        description = dict(json.loads(file.read(min(length, MAX_DESCRIPTION_BYTES))))
        is_sound = description["scale"] > 0
    except (ValueError, TypeError, KeyError):
        is_sound = False
    if not is_sound:
        raise KeelbackError(f"{path} is damaged: its description cannot be read")
    return description


def _read_batch_header(path: Path, file: BinaryIO) -> StoredBatch | None:
    start = file.tell()
    header, check = file.read(BATCH_HEADER.size), file.read(HEADER_CHECK.size)
    if len(check) < HEADER_CHECK.size:
        return None
    if check != HEADER_CHECK.pack(zlib.crc32(header)):
        raise KeelbackError(f"{path} is damaged at byte {start}; the batches before it are whole")
    return StoredBatch(path, file.tell(), *BATCH_HEADER.unpack(header))
