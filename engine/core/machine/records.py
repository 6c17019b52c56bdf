"""Typed memory that Python allocates once and kernels use in place.

A `Record` subclass declares a NumPy structured type, the way a dataclass declares its fields:

    class Frame(Record):
        static_eval: I32
        killers: Array[U16] = array(2)

In a kernel, a record or an array is a bare pointer (see `pointers.py`).
"""

import inspect
import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Annotated, Any, ClassVar, Protocol, TypeVar, get_args

import numpy as np

CACHE_LINE, PAGE = 64, 4096

T = TypeVar("T")

# These say how a number is stored. Kernels read every integer as an int64.
I8 = Annotated[int, np.int8]
U8 = Annotated[int, np.uint8]
I16 = Annotated[int, np.int16]
U16 = Annotated[int, np.uint16]
I32 = Annotated[int, np.int32]
U32 = Annotated[int, np.uint32]
I64 = Annotated[int, np.int64]
F32 = Annotated[float, np.float32]
F64 = Annotated[float, np.float64]
Ref = Annotated[T, "reference"]  # the address of a record or an array that lives elsewhere


class Array(Protocol[T]):
    """Contiguous items. Kernels check no bounds."""

    def __getitem__(self, index: int, /) -> T: ...
    def __setitem__(self, index: int, value: T, /) -> None: ...


def array(*shape: int) -> Any:
    """Give an `Array` field its shape."""
    return shape


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> np.ndarray:
    """A zeroed NumPy array that starts on a cache line, and on a page if it can fill one."""
    size = np.dtype(dtype).itemsize * math.prod(shape)
    alignment = PAGE if size >= PAGE else CACHE_LINE
    memory = np.zeros(size + alignment, np.uint8)
    start = -memory.ctypes.data % alignment
    return np.reshape(memory[start : start + size].view(dtype), shape)


def is_record(annotation: Any) -> bool:
    return inspect.isclass(annotation) and issubclass(annotation, Record)


def dtype_of(annotation: Any) -> np.dtype[Any]:
    """How one value of a scalar or record annotation is stored."""
    has_own = annotation is bool or is_record(annotation)
    dtype: np.dtype[Any] = np.dtype(annotation if has_own else get_args(annotation)[1])
    return dtype


@dataclass(frozen=True)
class Field:
    """One field of a record, and the descriptor through which Python reads and writes it."""

    name: str
    annotation: Any
    shape: tuple[int, ...]
    offset: int = 0

    @property
    def is_reference(self) -> bool:
        return get_args(self.annotation)[1:] == ("reference",)

    @property
    def item(self) -> Any:
        """The annotation of the field's value, or of each item if it is an array."""
        item = self.annotation
        for _ in self.shape:
            (item,) = get_args(item)
        return item

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype((np.int64 if self.is_reference else dtype_of(self.item), self.shape))

    def __get__(self, record: "Record", owner: type) -> Any:
        if self.is_reference:
            return record.referents[self.name]
        view = record.data[self.name]
        if is_record(self.item):
            return RecordList(self.item, view) if self.shape else self.item(view)
        return view if self.shape else view.item()

    def __set__(self, record: "Record", value: Any) -> None:
        if self.is_reference:
            record.referents[self.name] = value  # keeps the memory alive
            value = value.address if isinstance(value, Record) else value.ctypes.data
        record.data[self.name] = value.data if isinstance(value, Record) else value


class Record:
    """A zeroed structure, or a view of one inside another."""

    dtype: ClassVar[np.dtype[Any]]
    fields: ClassVar[dict[str, Field]]
    alignment: ClassVar[int]

    def __init_subclass__(cls) -> None:
        cls.fields, cls.alignment, end = {}, 1, 0
        for name, annotation in inspect.get_annotations(cls).items():
            shape = vars(cls).get(name, ())
            unplaced = Field(name, annotation, shape)
            alignment = _alignment_of(unplaced)
            cls.fields[name] = Field(name, annotation, shape, end + -end % alignment)
            setattr(cls, name, cls.fields[name])
            cls.alignment = max(cls.alignment, alignment)
            end = cls.fields[name].offset + unplaced.dtype.itemsize
        layout: Any = {
            "names": list(cls.fields),
            "formats": [field.dtype for field in cls.fields.values()],
            "offsets": [field.offset for field in cls.fields.values()],
            "itemsize": end + -end % cls.alignment,
        }
        cls.dtype = np.dtype(layout)

    def __init__(self, data: Any = None) -> None:
        self.data = aligned_zeros((), self.dtype) if data is None else data
        self.address: int = self.data.ctypes.data
        self.referents: dict[str, Any] = {}


@dataclass(frozen=True)
class RecordList:
    """Python's view of an array of records."""

    record: type[Record]
    data: Any

    def __getitem__(self, index: int) -> Record:
        return self.record(self.data[index, ...])

    def __iter__(self) -> Iterator[Record]:
        return (self[index] for index in range(len(self.data)))


def _alignment_of(field: Field) -> int:
    if field.dtype.itemsize >= CACHE_LINE:
        return CACHE_LINE  # so that no vector load straddles two lines
    return int(field.item.alignment if is_record(field.item) else field.dtype.base.itemsize)
