"""Network files: reading, checking and writing them. `docs/training.md` has the format."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from ...common.errors import KeelbackError
from ...common.outputs import write_atomically
from ..core.eval.architecture import (
    INPUTS,
    MAX_BUCKETS,
    MAX_HIDDEN_WEIGHT,
    MAX_KING_BUCKETS,
    MAX_OUTPUT_WEIGHT,
    MAX_WIDTH,
    WIDTH_STEP,
)

SHIPPED_NETWORK = Path(__file__).with_name("keelback.nnue")
DEFAULT_EVALUATION = "nnue"

MAGIC = b"KEELNNUE"
VERSION = 2
HEADER = struct.Struct("<8sIIII")  # magic, version, width, output buckets, CRC-32 of the rest
KING_BUCKETS = struct.Struct("<I")  # follows the header, except in version 1, which has one
MAX_FILE_BYTES = 1 << 24  # more than the largest network needs


@dataclass(frozen=True, eq=False)
class Network:
    """Quantised weights, on the scales of `core/eval/architecture.py`."""

    hidden: np.ndarray  # int16 [king bucket, input, neuron]; the last input's are the biases
    output: np.ndarray  # int16 [output bucket, ours or theirs, neuron]
    output_bias: np.ndarray  # int32 [output bucket]

    def __post_init__(self) -> None:
        for weights, limit in (self.hidden, MAX_HIDDEN_WEIGHT), (self.output, MAX_OUTPUT_WEIGHT):
            if weights.min() < -limit or weights.max() > limit:
                raise KeelbackError(f"a weight beyond {limit} could overflow the network's sums")

    @property
    def width(self) -> int:
        return int(self.hidden.shape[-1])

    @property
    def king_buckets(self) -> int:
        return len(self.hidden)

    @property
    def output_buckets(self) -> int:
        return len(self.output_bias)


def check_shape(width: int, king_buckets: int, output_buckets: int) -> None:
    if not 0 < width <= MAX_WIDTH or width % WIDTH_STEP:
        raise KeelbackError(f"the width {width} is no multiple of {WIDTH_STEP} up to {MAX_WIDTH}")
    for name, count, most in (
        ("king buckets", king_buckets, MAX_KING_BUCKETS),
        ("buckets", output_buckets, MAX_BUCKETS),
    ):
        if not 0 < count <= most:
            raise KeelbackError(f"the number of {name}, {count}, is not from 1 to {most}")


def load_network(path: Path | str) -> Network:
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise KeelbackError("it is not a file")
        with Path(path).open("rb") as file:
            return parse_network(file.read(MAX_FILE_BYTES))
    except OSError as error:
        raise KeelbackError(f"cannot load the network {path}: {error.strerror}") from error
    except (KeelbackError, ValueError) as error:  # ValueError: the path has a null character
        raise KeelbackError(f"cannot load the network {path}: {error}") from error


def save_network(network: Network, path: Path) -> None:
    parts = (network.hidden, "<i2"), (network.output, "<i2"), (network.output_bias, "<i4")
    rest = KING_BUCKETS.pack(network.king_buckets)
    rest += b"".join(values.astype(dtype).tobytes() for values, dtype in parts)
    header = HEADER.pack(MAGIC, VERSION, network.width, network.output_buckets, zlib.crc32(rest))
    write_atomically(path, header + rest)


def parse_network(content: bytes) -> Network:
    if len(content) < HEADER.size + KING_BUCKETS.size or not content.startswith(MAGIC):
        raise KeelbackError("it is not a Keelback network")
    _, version, width, buckets, checksum = HEADER.unpack_from(content)
    if version > VERSION:
        raise KeelbackError(f"it has format {version}, which needs a newer Keelback")
    rest = weights = memoryview(content)[HEADER.size :]
    king_buckets = 1
    if version > 1:
        (king_buckets,), weights = KING_BUCKETS.unpack_from(rest), rest[KING_BUCKETS.size :]
    check_shape(width, king_buckets, buckets)
    layout = np.dtype(
        [
            ("hidden", "<i2", (king_buckets, INPUTS + 1, width)),
            ("output", "<i2", (buckets, 2, width)),
            ("output_bias", "<i4", (buckets,)),
        ]
    )
    if len(weights) != layout.itemsize:
        raise KeelbackError("it is damaged: it has the wrong length")
    if zlib.crc32(rest) != checksum:
        raise KeelbackError("it is damaged: it fails its checksum")
    parts = np.frombuffer(weights, layout)[0]
    return Network(parts["hidden"], parts["output"], parts["output_bias"])
