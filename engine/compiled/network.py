"""Network files: reading, checking and writing them. `docs/training.md` has the format."""

import struct
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

import numpy as np

from ...common.errors import KeelbackError
from ...common.outputs import write_atomically
from ..core.eval.architecture import (
    BUCKETS_WITH_LEADS,
    FINE_ZONES,
    FIRST,
    INPUTS,
    LATE_ONE,
    MAX_BIAS,
    MAX_FIRST_WEIGHT,
    MAX_HIDDEN_WEIGHT,
    MAX_LATE_WEIGHT,
    MAX_OUTPUT_WEIGHT,
    MAX_WIDTH,
    NEURON_ONE,
    PIECE_BUCKETS,
    SECOND,
    STAGED_KING_BUCKETS,
    WIDTH_STEP,
)
from ..core.machine.records import CACHE_LINE, aligned_zeros

SHIPPED_NETWORK = Path(__file__).with_name("keelback.nnue")
DEFAULT_EVALUATION = "nnue"

MAGIC = b"KEELNNUE"
VERSION = 3
HEADER = struct.Struct("<8sIIII")  # magic, version, width, output buckets, CRC-32 of the rest
# The header is followed by the king buckets from version 2 on, and by "is it deep?" from 3 on.
MORE_HEADER = {1: struct.Struct(""), 2: struct.Struct("<I"), 3: struct.Struct("<II")}
MAX_FILE_BYTES = 1 << 26  # more than the largest network needs

MAX_LATE_BIAS = MAX_BIAS * NEURON_ONE * LATE_ONE
LIMITS = {"hidden": MAX_HIDDEN_WEIGHT, "output": MAX_OUTPUT_WEIGHT}
DEEP_LIMITS = {
    "hidden": MAX_HIDDEN_WEIGHT,
    "first": MAX_FIRST_WEIGHT,
    "first_bias": MAX_BIAS * NEURON_ONE,
    "second": MAX_LATE_WEIGHT,
    "second_bias": MAX_LATE_BIAS,
    "output": MAX_LATE_WEIGHT,
    "output_bias": MAX_LATE_BIAS,
}


@dataclass(frozen=True, eq=False)
class Network:
    """Quantised weights, on the scales of `core/eval/architecture.py`, laid out as `_layout`."""

    hidden: np.ndarray  # the last input's weights are the biases
    output: np.ndarray
    output_bias: np.ndarray

    limits: ClassVar[dict[str, int]] = LIMITS

    def __post_init__(self) -> None:
        for name, limit in self.limits.items():
            if getattr(self, name).min() < -limit or getattr(self, name).max() > limit:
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


@dataclass(frozen=True, eq=False)
class DeepNetwork(Network):
    """It has two small layers before its output."""

    first: np.ndarray
    first_bias: np.ndarray
    second: np.ndarray
    second_bias: np.ndarray

    limits: ClassVar[dict[str, int]] = DEEP_LIMITS


def _layout(width: int, king_buckets: int, buckets: int, is_deep: bool) -> np.dtype[np.void]:
    hidden = "hidden", "<i2", (king_buckets, INPUTS + 1, width)
    small_layers = [
        ("first", "i1", (buckets, width, FIRST)),  # the side to move's products come first
        ("first_bias", "<i4", (buckets, FIRST)),
        ("second", "<i2", (buckets, 2 * FIRST, SECOND)),  # plain neurons, then squared ones
        ("second_bias", "<i4", (buckets, SECOND)),
    ]
    output = "output", "<i2", (buckets, SECOND) if is_deep else (buckets, 2, width)
    return np.dtype([hidden, *small_layers * is_deep, output, ("output_bias", "<i4", (buckets,))])


def check_shape(width: int, king_buckets: int, output_buckets: int, is_deep: bool) -> None:
    if not 0 < width <= MAX_WIDTH or width % WIDTH_STEP:
        raise KeelbackError(f"the width {width} is no multiple of {WIDTH_STEP} up to {MAX_WIDTH}")
    for name, count, most, others in (
        ("king buckets", king_buckets, FINE_ZONES, [STAGED_KING_BUCKETS]),
        ("buckets", output_buckets, PIECE_BUCKETS, [] if is_deep else BUCKETS_WITH_LEADS),
    ):
        if not 0 < count <= most and count not in others:
            nor = f", nor {' or '.join(map(str, others))}" if others else ""
            raise KeelbackError(f"the number of {name}, {count}, is not from 1 to {most}{nor}")
    if king_buckets == STAGED_KING_BUCKETS and output_buckets < PIECE_BUCKETS:
        raise KeelbackError(f"{king_buckets} king buckets need at least {PIECE_BUCKETS} buckets")


def _read(path: Path) -> memoryview:
    """The file, placed so that its weights start on a cache line, as the core wants them."""
    margin = -(HEADER.size + MORE_HEADER[VERSION].size) % CACHE_LINE
    size = min(path.stat().st_size, MAX_FILE_BYTES)
    content = aligned_zeros((margin + size,), np.uint8)[margin:].data
    with path.open("rb") as file:
        return content[: file.readinto(content)].toreadonly()


def load_network(path: Path | str) -> Network:
    try:
        if Path(path).exists() and not Path(path).is_file():
            raise KeelbackError("it is not a file")
        return parse_network(_read(Path(path)))
    except MemoryError as error:
        raise KeelbackError(f"cannot load the network {path}: too little memory") from error
    except OSError as error:
        raise KeelbackError(f"cannot load the network {path}: {error.strerror}") from error
    except (KeelbackError, ValueError) as error:  # ValueError: the path has a null character
        raise KeelbackError(f"cannot load the network {path}: {error}") from error


def save_network(network: Network, path: Path) -> None:
    is_deep = isinstance(network, DeepNetwork)
    layout = _layout(network.width, network.king_buckets, network.output_buckets, is_deep)
    weights = np.array(tuple(getattr(network, name) for name in layout.names or ()), layout)
    rest = MORE_HEADER[VERSION].pack(network.king_buckets, is_deep) + weights.tobytes()
    header = HEADER.pack(MAGIC, VERSION, network.width, network.output_buckets, zlib.crc32(rest))
    write_atomically(path, header + rest)


def parse_network(content: bytes | memoryview) -> Network:
    if len(content) < HEADER.size + MORE_HEADER[VERSION].size or content[: len(MAGIC)] != MAGIC:
        raise KeelbackError("it is not a Keelback network")
    _, version, width, buckets, checksum = HEADER.unpack_from(content)
    if version > VERSION:
        raise KeelbackError(f"it has format {version}, which needs a newer Keelback")
    rest, more = memoryview(content)[HEADER.size :], MORE_HEADER[max(version, 1)]
    given = more.unpack_from(rest)
    king_buckets, is_deep = given + (1, False)[len(given) :]
    check_shape(width, king_buckets, buckets, bool(is_deep))
    layout, weights = _layout(width, king_buckets, buckets, bool(is_deep)), rest[more.size :]
    if len(weights) != layout.itemsize:
        raise KeelbackError("it is damaged: it has the wrong length")
    if zlib.crc32(rest) != checksum:
        raise KeelbackError("it is damaged: it fails its checksum")
    parts = np.frombuffer(weights, layout)[0]
    return (DeepNetwork if is_deep else Network)(
        **{name: parts[name] for name in layout.names or ()}
    )
