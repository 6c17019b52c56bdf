"""Reading a teacher's network: the kind that Stockfish 15.1 writes with `export_net`.

Its makers call the layout SFNNv5, and describe it in nnue-pytorch's `docs/nnue.md`. It only ever
scores positions: none of its weights goes into a network of ours.
"""

import hashlib
import re
import struct
from pathlib import Path

import numpy as np

from ...common.errors import KeelbackError
from ...engine.compiled.network import MAGIC as KEELBACK_MAGIC
from ...engine.core.eval.architecture import BIAS_INPUT, INPUTS
from ...engine.core.eval.nnue import FLIP_FILES
from .teacher_network import FIRST, KING_SQUARES, SECOND, STACKS, WIDTH, TeacherWeights

HEADER = struct.Struct("<III")  # format, hash of the layout, length of the description
FORMAT, OLDER_FORMAT, LAYOUT_HASH = 0x7AF32F20, 0x7AF32F16, 0x1C102EF2
STORED_INPUTS = 11 * 64  # the two kings share their 64
STACK = np.dtype(
    [
        ("hash", "<u4"),
        ("first_bias", "<i4", (FIRST,)),
        ("first", "i1", (FIRST, WIDTH)),
        ("second_bias", "<i4", (SECOND,)),
        ("second", "i1", (SECOND, 2 * FIRST)),
        ("last_bias", "<i4"),
        ("last", "i1", (SECOND,)),
    ]
)
BODY = np.dtype(
    [
        ("hash", "<u4"),
        ("bias", "<i2", (WIDTH,)),
        ("hidden", "<i2", (KING_SQUARES, STORED_INPUTS, WIDTH)),
        ("direct", "<i4", (KING_SQUARES, STORED_INPUTS, STACKS)),
        ("stacks", STACK, (STACKS,)),
    ]
)
MAX_FILE_BYTES = BODY.itemsize + (1 << 16)
OFFICIAL_NAME = re.compile(r"nn-([0-9a-f]{12})\.nnue")  # the digits begin the file's SHA-256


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


def _parse(content: bytes) -> np.void:
    if content.startswith(KEELBACK_MAGIC):
        raise KeelbackError("it is one of Keelback's own, which --start-from takes")
    version, layout_hash, description_length = HEADER.unpack_from(content.ljust(HEADER.size))
    if version not in (FORMAT, OLDER_FORMAT):
        raise KeelbackError("it is not a Stockfish network")
    if (version, layout_hash) != (FORMAT, LAYOUT_HASH):
        raise KeelbackError("it is for another version of Stockfish, and only 15.1's are supported")
    start = HEADER.size + description_length
    if len(content) != start + BODY.itemsize:
        raise KeelbackError("it is damaged: it has the wrong length")
    body: np.void = np.frombuffer(content, BODY, offset=start)[0]
    if np.any(body["stacks"]["hash"] ^ body["hash"] != LAYOUT_HASH):
        raise KeelbackError("it is damaged: its layers are not the ones that its header names")
    return body


def _rearranged(body: np.void) -> TeacherWeights:
    """Number the inputs as ours are, so that one refresh cache serves both networks."""
    # The file mirrors the king onto the e- to h-files, and counts its squares from the last rank.
    piece, square = np.divmod(np.arange(INPUTS), 64)
    inputs = np.minimum(piece, STORED_INPUTS // 64 - 1) * 64 + (square ^ FLIP_FILES)
    weights = TeacherWeights()
    hidden = weights.data["hidden"].reshape(KING_SQUARES, INPUTS + 1, WIDTH)
    for ours, theirs in enumerate(np.arange(KING_SQUARES).reshape(8, 4)[::-1].ravel()):
        hidden[ours, :INPUTS] = body["hidden"][theirs, inputs]
        weights.data["direct"][:, ours] = body["direct"][theirs, inputs].T
    hidden[:, BIAS_INPUT] = body["bias"]
    stacks = weights.data["stacks"]
    for name in "first_bias", "first", "second_bias", "last_bias", "last":
        stacks[name] = body["stacks"][name]
    stacks["second"] = body["stacks"]["second"].transpose(0, 2, 1)
    return weights
