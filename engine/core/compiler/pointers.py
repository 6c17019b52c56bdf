"""Teaches numba the records and arrays of `machine/records.py`, as bare pointers.

numba's own arrays carry a shape, strides and a reference count, and test every index for a
negative value. Without those, `position.board[square]` is one load, and much quicker to compile.
"""

import hashlib
import math
import operator
from typing import Any, get_args, get_origin

from llvmlite import ir
from numba import from_dtype, types
from numba.core.imputils import (
    lower_builtin,
    lower_constant,
    lower_getattr_generic,
    lower_setattr_generic,
)
from numba.core.typing.templates import (
    AbstractTemplate,
    AttributeTemplate,
    infer_getattr,
    infer_global,
    signature,
)
from numba.extending import models, register_model, typeof_impl

from ..machine.jit import Table
from ..machine.records import CACHE_LINE, Array, Field, Record, dtype_of, is_record

BYTE, INT32, INT64 = map(ir.IntType, (8, 32, 64))
ADDRESS = BYTE.as_pointer()


class Pointer(types.Type):
    """The address of a record or an array."""


class RecordPointer(Pointer):
    def __init__(self, record: type[Record]) -> None:
        self.record = record
        super().__init__(record.__name__)


class ArrayPointer(Pointer):
    def __init__(self, item: Any, row_shape: tuple[int, ...] = ()) -> None:
        self.item, self.row_shape = item, row_shape  # the first dimension is never needed
        super().__init__(f"Array[{item}, {row_shape}]")

    @property
    def item_size(self) -> int:
        if isinstance(self.item, RecordPointer):
            return self.item.record.dtype.itemsize
        return 1 if self.item == types.boolean else int(self.item.bitwidth // 8)

    @property
    def element(self) -> Any:
        """What is stored at each index: an item, or a row of them."""
        return ArrayPointer(self.item, self.row_shape[1:]) if self.row_shape else self.item


def numba_type(annotation: Any) -> Any:
    """The type that an annotation stands for."""
    plain = {int: types.int64, float: types.float64, bool: types.boolean, None: types.none}
    if annotation in plain:
        return plain[annotation]
    if is_record(annotation):
        return RecordPointer(annotation)
    if get_origin(annotation) is Array:
        return ArrayPointer(numba_type(get_args(annotation)[0]))
    return from_dtype(dtype_of(annotation))


@typeof_impl.register(Table)
def _type_of_table(constant: Table, _context: Any) -> ArrayPointer:
    return ArrayPointer(from_dtype(constant.values.dtype), constant.values.shape[1:])


@lower_constant(ArrayPointer)
def _embed_table(_context: Any, builder: Any, _type: Any, constant: Table) -> Any:
    content = bytearray(constant.values.tobytes())
    name = f"table_{hashlib.sha256(content).hexdigest()[:16]}"
    if name not in builder.module.globals:
        variable = ir.GlobalVariable(builder.module, ir.ArrayType(BYTE, len(content)), name)
        variable.initializer = ir.Constant(variable.value_type, content)
        variable.linkage = "linkonce_odr"  # kernels that are linked together share one copy
        variable.global_constant, variable.align = True, CACHE_LINE
    return builder.bitcast(builder.module.globals[name], ADDRESS)


@register_model(RecordPointer)
@register_model(ArrayPointer)
class _PointerModel(models.PrimitiveModel):
    def __init__(self, manager: Any, pointer: Pointer) -> None:
        super().__init__(manager, pointer, ADDRESS)


def _widened(stored: Any) -> Any:
    return types.int64 if isinstance(stored, types.Integer) else stored


def _mark(builder: Any, access: Any, place: str) -> None:
    """Promise LLVM that no access marked with another place touches the same memory.

    Otherwise it must read every field again after each write, even in the tightest loop.
    """
    node = builder.module.add_metadata
    kind = node([place, node(["keelback"]), INT64(0)])
    access.set_metadata("tbaa", node([kind, kind, INT64(0)]))


def _load(context: Any, builder: Any, address: Any, stored: Any, place: str) -> Any:
    if isinstance(stored, Pointer):
        return address  # a nested record or array is not copied
    data = builder.load(builder.bitcast(address, context.get_data_type(stored).as_pointer()))
    _mark(builder, data, place)
    value = context.data_model_manager[stored].from_data(builder, data)
    return context.cast(builder, value, stored, _widened(stored))


def _store(context: Any, builder: Any, address: Any, stored: Any, place: str, value: Any) -> None:
    narrowed = context.cast(builder, value, _widened(stored), stored)
    data = context.data_model_manager[stored].as_data(builder, narrowed)
    _mark(builder, builder.store(data, builder.bitcast(address, data.type.as_pointer())), place)


def _type_of_field(field: Field) -> Any:
    if field.is_reference:
        return numba_type(get_args(field.annotation)[0])
    item = numba_type(field.item)
    return ArrayPointer(item, field.shape[1:]) if field.shape else item


@infer_getattr
class _FieldTyping(AttributeTemplate):
    key = RecordPointer

    def generic_resolve(self, pointer: RecordPointer, name: str) -> Any:
        field = pointer.record.fields.get(name)
        return _widened(_type_of_field(field)) if field else None


@lower_getattr_generic(RecordPointer)
def _get_field(context: Any, builder: Any, pointer: RecordPointer, record: Any, name: str) -> Any:
    field = pointer.record.fields[name]
    address = builder.gep(record, [INT64(field.offset)], inbounds=True)
    if field.is_reference:
        referent = builder.load(builder.bitcast(address, ADDRESS.as_pointer()))
        _mark(builder, referent, f"{pointer}.{name}")
        return referent
    return _load(context, builder, address, _type_of_field(field), f"{pointer}.{name}")


@lower_setattr_generic(RecordPointer)
def _set_field(context: Any, builder: Any, call: Any, arguments: Any, name: str) -> None:
    field = call.args[0].record.fields[name]
    stored = _type_of_field(field)
    address = builder.gep(arguments[0], [INT64(field.offset)], inbounds=True)
    value = context.cast(builder, arguments[1], call.args[1], _widened(stored))
    _store(context, builder, address, stored, f"{call.args[0]}.{name}", value)


def _element_address(builder: Any, pointer: ArrayPointer, address: Any, index: Any) -> Any:
    element = ir.ArrayType(BYTE, pointer.item_size * math.prod(pointer.row_shape))
    elements = builder.bitcast(address, element.as_pointer())
    return builder.bitcast(builder.gep(elements, [index], inbounds=True), ADDRESS)


@infer_global(operator.getitem)
class _GetItemTyping(AbstractTemplate):
    def generic(self, arguments: Any, _keywords: Any) -> Any:
        pointer = arguments[0]
        if isinstance(pointer, ArrayPointer):
            return signature(_widened(pointer.element), pointer, types.int64)
        return None


@infer_global(operator.setitem)
class _SetItemTyping(AbstractTemplate):
    def generic(self, arguments: Any, _keywords: Any) -> Any:
        pointer = arguments[0]
        if isinstance(pointer, ArrayPointer) and not isinstance(pointer.element, Pointer):
            return signature(types.none, pointer, types.int64, _widened(pointer.item))
        return None


@lower_builtin(operator.getitem, ArrayPointer, types.int64)
def _get_item(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    pointer = call.args[0]
    address = _element_address(builder, pointer, *arguments)
    return _load(context, builder, address, pointer.element, str(pointer.item))


@lower_builtin(operator.setitem, ArrayPointer, types.int64, types.Any)
def _set_item(context: Any, builder: Any, call: Any, arguments: Any) -> Any:
    pointer = call.args[0]
    address = _element_address(builder, pointer, *arguments[:2])
    _store(context, builder, address, pointer.item, str(pointer.item), arguments[2])
    return context.get_dummy_value()
