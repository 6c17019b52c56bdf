import struct

import numpy as np
import pytest

from keelback.training.games.dataset import Dataset
from keelback.training.games.shards import read_shard

from support.commands import SELF_PLAY, run_keelback

NARROW, WIDE, INPUTS = 1024, 3072, 32 * 704


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("games")
    run_keelback("datagen", folder, "--positions", 60_000, *SELF_PLAY)
    return folder


@pytest.fixture(scope="session")
def shard(folder):
    return read_shard(folder / "seed-1.shard")


@pytest.fixture(scope="session")
def data(shard):
    return Dataset([shard], None, result_weight=0)


def leb128(numbers):
    packed = bytearray()
    for number in numbers.tolist():
        while not -64 <= number < 64:
            packed.append(number & 127 | 128)
            number >>= 7
        packed.append(number & 127)
    return b"COMPRESSED_LEB128" + struct.pack("<I", len(packed)) + packed


@pytest.fixture(scope="session")
def wide_teacher_file(teacher_file, tmp_path_factory):
    """Stockfish 15.1's network in the layout of 17's, with idle neurons among its own."""
    places = np.random.default_rng(1).permutation(WIDE // 2)[: NARROW // 2]
    path = tmp_path_factory.mktemp("teacher") / "wide.nnue"
    with teacher_file.open("rb") as old, path.open("wb") as new:

        def spread(dtype, rows):
            wide = np.zeros((rows, 2, WIDE // 2), dtype)
            wide[..., places] = np.fromfile(old, dtype, rows * NARROW).reshape(rows, 2, -1)
            return wide

        version, old_hash, length = struct.unpack("<III", old.read(12))
        new.write(struct.pack("<III", version, 0x1C1020F2, length) + old.read(length))
        new.write(struct.pack("<I", int.from_bytes(old.read(4), "little") ^ old_hash ^ 0x1C1020F2))
        new.write(leb128(spread("<i2", 1).ravel()))
        new.write(spread("<i2", INPUTS))
        new.write(leb128(np.fromfile(old, "<i4", INPUTS * 8)))
        for _ in range(8):
            new.write(old.read(4 + 4 * 16))
            new.write(spread("i1", 16))
            new.write(old.read(4 * 32 + 32 * 32 + 4 + 32))
    return path
