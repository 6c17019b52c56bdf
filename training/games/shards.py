"""Shards: the append-only files that hold training games. `docs/training.md` has the format."""

import json
import os
import struct
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from ...common.errors import KeelbackError
from ...common.outputs import append_whole, atomic_writer, write_atomically

SUFFIX = ".shard"
MAGIC = b"KEELDATA"
VERSION = 2
FILE_HEADER = struct.Struct("<8sII")  # magic, version, length of the JSON description
BATCH_HEADER = struct.Struct("<5I")  # number, games, positions, length and CRC-32 of the games
HEADER_CHECK = struct.Struct("<I")  # CRC-32 of the batch header
HEADER_BYTES = BATCH_HEADER.size + HEADER_CHECK.size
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
    damage: list[str]  # what is wrong with each batch that is left out

    @property
    def positions(self) -> int:
        return sum(batch.positions for batch in self.batches)


def read_shard(path: Path) -> Shard:
    """Index a shard's sound batches."""
    with path.open("rb") as file:
        description = _read_description(path, file)
        batches: list[StoredBatch] = []
        damage, end = [], file.tell()
        while batch := _next_batch(path, file):
            if batch.offset - HEADER_BYTES > end:
                damage.append(f"there is no batch at byte {end}")
            content = file.read(batch.length)
            if len(content) < batch.length:
                return Shard(path, description, batches, batch.offset - HEADER_BYTES, damage)
            if zlib.crc32(content) == batch.checksum:
                batches.append(batch)
            else:
                damage.append(f"batch {batch.number} fails its checksum")
            end = file.tell()
        if file.tell() - end >= HEADER_BYTES:
            damage.append(f"there is no batch at byte {end}")
    return Shard(path, description, batches, end, damage)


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
    """Create a shard, or make one that the same settings began ready for more batches.

    Damaged batches are taken out, so that they can be made again.
    """
    if not path.exists():
        write_atomically(path, _file_header(description))
    shard = read_shard(path)
    for key in description | shard.description:
        if (begun := shard.description.get(key)) != description.get(key):
            raise KeelbackError(
                f"{path} was begun with {key} {begun!r}, not {description.get(key)!r}: "
                "repeat its settings to go on with it, or choose another --seed"
            )
    if not shard.damage:
        os.truncate(path, shard.whole_length)
        return shard
    with atomic_writer(path) as file:
        file.write(_file_header(description))
        for old in shard.batches:
            content = old.read_words().astype("<i2").tobytes()
            file.write(_packed(Batch(old.number, old.games, old.positions, content)))
    return replace(read_shard(path), damage=shard.damage)


def append_batch(path: Path, batch: Batch) -> None:
    append_whole(path, _packed(batch), sync=True)


def _file_header(description: dict[str, Any]) -> bytes:
    text = json.dumps(description).encode()
    return FILE_HEADER.pack(MAGIC, VERSION, len(text)) + text


def _packed(batch: Batch) -> bytes:
    content = batch.content
    header = BATCH_HEADER.pack(
        batch.number, batch.games, batch.positions, len(content), zlib.crc32(content)
    )
    return header + HEADER_CHECK.pack(zlib.crc32(header)) + content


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


def _next_batch(path: Path, file: BinaryIO) -> StoredBatch | None:
    """Past damage, the next bytes that pass for a header are sought one byte at a time."""
    window = file.read(HEADER_BYTES)
    while len(window) == HEADER_BYTES:
        header, check = window[: BATCH_HEADER.size], window[BATCH_HEADER.size :]
        if check == HEADER_CHECK.pack(zlib.crc32(header)):
            return StoredBatch(path, file.tell(), *BATCH_HEADER.unpack(header))
        window = window[1:] + file.read(1)
    return None
