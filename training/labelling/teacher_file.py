"""Reading a teacher's network: the kinds that Stockfish 15.1 and 17 write with `export_net`.

Their makers call the layouts SFNNv5 and SFNNv9, and describe them in nnue-pytorch's `docs/nnue.md`.
A teacher only ever scores positions: none of its weights goes into a network of ours.
"""

import hashlib
import io
import math
import re
import struct
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.network import MAGIC as KEELBACK_MAGIC
from ...engine.core.eval.architecture import BIAS_INPUT, INPUTS
from ...engine.core.eval.nnue import FLIP_FILES
from ...engine.core.machine.jit import entry_point
from ...engine.core.machine.records import I32, U8, Array
from .teacher_network import FIRST, HALF, KING_SQUARES, SECOND, STACKS, WIDTH, TeacherWeights

HEADER = struct.Struct("<III")  # format, hash of the layout, length of the description
FORMAT, OLDER_FORMAT = 0x7AF32F20, 0x7AF32F16
SLICES_OF_LAYOUT = {0x1C102EF2: 1, 0x1C1020F2: 3}
STORED_INPUTS = 11 * 64  # the two kings share their 64
PACKED = b"COMPRESSED_LEB128"  # may begin an array, and is followed by its length in bytes
MAX_FILE_BYTES = 1 << 28
WRONG_LENGTH = "it is damaged: it has the wrong length"
OFFICIAL_NAME = re.compile(r"nn-([0-9a-f]{12})\.nnue")  # the digits begin the file's SHA-256


class Body(NamedTuple):
    first_hash: np.ndarray
    bias: np.ndarray
    hidden: np.ndarray
    direct: np.ndarray
    stacks: np.ndarray


def _stack_layout(width: int) -> np.dtype[np.void]:
    return np.dtype(
        [
            ("hash", "<u4"),
            ("first_bias", "<i4", (FIRST,)),
            ("first", "i1", (FIRST, width)),
            ("second_bias", "<i4", (SECOND,)),
            ("second", "i1", (SECOND, 2 * FIRST)),
            ("last_bias", "<i4"),
            ("last", "i1", (SECOND,)),
        ]
    )


def load_teacher(path: Path) -> tuple[TeacherWeights, str]:
    """The weights, and the name that Stockfish would give the file."""
    try:
        if path.exists() and not path.is_file():
            raise KeelbackError("it is not a file")
        with path.open("rb") as file:
            content = file.read(MAX_FILE_BYTES)
        body, name = _parse(content), f"nn-{hashlib.sha256(content).hexdigest()[:12]}.nnue"
        if OFFICIAL_NAME.fullmatch(path.name) and path.name != name:
            raise KeelbackError("it is damaged: its SHA-256 is not the one in its name")
    except (OSError, KeelbackError) as error:
        cause = error.strerror if isinstance(error, OSError) else error
        raise KeelbackError(f"cannot load the teacher's network {path}: {cause}") from error
    return _rearranged(body), name


def _parse(content: bytes) -> Body:
    if content.startswith(KEELBACK_MAGIC):
        raise KeelbackError("it is one of Keelback's own, which --start-from takes")
    version, layout_hash, description_length = HEADER.unpack_from(content.ljust(HEADER.size))
    if version not in (FORMAT, OLDER_FORMAT):
        raise KeelbackError("it is not a Stockfish network")
    if version != FORMAT or layout_hash not in SLICES_OF_LAYOUT:
        raise KeelbackError("it is for another version of Stockfish than 15.1, 17 or 17.1")
    file, width = io.BytesIO(content), SLICES_OF_LAYOUT[layout_hash] * WIDTH
    file.seek(HEADER.size + description_length)
    body = Body(
        first_hash=_read_plain(file, "<u4", 1),
        bias=_read(file, "<i2", width),
        hidden=_read(file, "<i2", KING_SQUARES, STORED_INPUTS, width),
        direct=_read(file, "<i4", KING_SQUARES, STORED_INPUTS, STACKS),
        stacks=_read_plain(file, _stack_layout(width), STACKS),
    )
    if file.read(1):
        raise KeelbackError(WRONG_LENGTH)
    if np.any(body.stacks["hash"] ^ body.first_hash != layout_hash):
        raise KeelbackError("it is damaged: its layers are not the ones that its header names")
    return body


def _read_plain(file: io.BytesIO, dtype: Any, *shape: int) -> np.ndarray:
    length = np.dtype(dtype).itemsize * math.prod(shape)
    if len(content := file.read(length)) != length:
        raise KeelbackError(WRONG_LENGTH)
    return np.frombuffer(content, dtype).reshape(shape)


def _read(file: io.BytesIO, dtype: str, *shape: int) -> np.ndarray:
    start = file.tell()
    if file.read(len(PACKED)) != PACKED:
        file.seek(start)
        return _read_plain(file, dtype, *shape)
    packed = _read_plain(file, np.uint8, _read_plain(file, "<u4", 1).item())
    numbers = np.zeros(shape, np.int32)
    if unpack_numbers(packed, len(packed), numbers, numbers.size) != len(packed):
        raise KeelbackError(WRONG_LENGTH)
    return numbers.astype(dtype)


@entry_point
def unpack_numbers(packed: Array[U8], length: int, numbers: Array[I32], count: int) -> int:
    """Signed LEB128: seven bits to a byte, lowest first. Returns the bytes used, or -1."""
    used = 0
    for index in range(count):
        value, bits, goes_on = 0, 0, True
        while goes_on:
            if used == length or bits > 32:
                return -1
            value, goes_on = value | (packed[used] & 127) << bits, packed[used] > 127
            used, bits = used + 1, bits + 7
        numbers[index] = value - (value >> (bits - 1) << bits)
    return used


def _in_slices(neurons: np.ndarray) -> np.ndarray:
    """The last axis, as [slice, neuron]. A slice has the same part of either half."""
    *others, _ = neurons.shape
    return neurons.reshape(*others, 2, -1, HALF).swapaxes(-3, -2).reshape(*others, -1, WIDTH)


def _rearranged(body: Body) -> TeacherWeights:
    """Number the inputs as ours are, so that one refresh cache serves both networks."""
    # The file mirrors the king onto the e- to h-files, and counts its squares from the last rank.
    piece, square = np.divmod(np.arange(INPUTS), 64)
    inputs = np.minimum(piece, STORED_INPUTS // 64 - 1) * 64 + (square ^ FLIP_FILES)
    weights, width = TeacherWeights(), len(body.bias)
    weights.slices = slices = width // WIDTH
    hidden = weights.data["hidden"][:slices].reshape(slices, KING_SQUARES, INPUTS + 1, WIDTH)
    for ours, theirs in enumerate(np.arange(KING_SQUARES).reshape(8, 4)[::-1].ravel()):
        hidden[:, ours, :INPUTS] = _in_slices(body.hidden[theirs, inputs]).swapaxes(0, 1)
        weights.data["direct"][:, ours] = body.direct[theirs, inputs].T
    hidden[:, :, BIAS_INPUT] = _in_slices(body.bias)[:, None]
    stacks = weights.data["stacks"]
    for name in "first_bias", "second_bias", "last_bias", "last":
        stacks[name] = body.stacks[name]
    stacks["first"][..., :width] = _in_slices(body.stacks["first"]).reshape(STACKS, FIRST, width)
    stacks["second"] = body.stacks["second"].transpose(0, 2, 1)
    return weights
