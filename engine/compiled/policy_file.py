"""Policy files: reading, checking and writing them. `docs/monte-carlo.md` has the format."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...common.errors import KeelbackError
from ..core.mcts.policy import ROWS, WIDTH, PolicyWeights

SHIPPED_POLICY = Path(__file__).with_name("keelback.policy")
MAGIC = b"KEELPLCY"
VERSION = 1
HEADER = struct.Struct("<8sIII")  # magic, version, whether it has a value, CRC-32 of the rest
STORED = np.dtype("<f2")
FILE_BYTES = HEADER.size + ROWS * WIDTH * STORED.itemsize


@dataclass(frozen=True, eq=False)
class Policy:
    rows: np.ndarray  # [row, neuron]
    has_value: bool

    def weights(self) -> PolicyWeights:
        weights = PolicyWeights()
        weights.has_value, weights.data["rows"] = self.has_value, self.rows
        return weights

    def to_bytes(self) -> bytes:
        rest = self.rows.astype(STORED).tobytes()
        return HEADER.pack(MAGIC, VERSION, self.has_value, zlib.crc32(rest)) + rest


def load_policy(path: Path) -> Policy:
    try:
        if path.exists() and not path.is_file():
            raise KeelbackError("it is not a file")
        with path.open("rb") as file:
            return _parse(file.read(FILE_BYTES + 1))
    except OSError as error:
        raise KeelbackError(f"cannot load the policy {path}: {error.strerror}") from error
    except (KeelbackError, ValueError) as error:  # ValueError: the path has a null character
        raise KeelbackError(f"cannot load the policy {path}: {error}") from error


def _parse(content: bytes) -> Policy:
    if len(content) < HEADER.size or not content.startswith(MAGIC):
        raise KeelbackError("it is not a Keelback policy")
    _, version, has_value, checksum = HEADER.unpack_from(content)
    if version > VERSION:
        raise KeelbackError(f"it has format {version}, which needs a newer Keelback")
    if len(content) != FILE_BYTES or zlib.crc32(content[HEADER.size :]) != checksum:
        raise KeelbackError("it is damaged")
    rows = np.frombuffer(content, STORED, offset=HEADER.size).reshape(ROWS, WIDTH)
    if not np.isfinite(rows).all():
        raise KeelbackError("a weight is not a number")
    return Policy(rows, bool(has_value))
