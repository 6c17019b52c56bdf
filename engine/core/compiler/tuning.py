"""A tuning build, in which `params.NAME` is a load from memory instead of a constant."""

from collections.abc import Callable
from types import FunctionType, ModuleType
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.imputils import lower_constant, lower_getattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import intrinsic, models, register_model, typeof_impl

from .. import params
from ..machine.tunables import MOST_TUNABLES, TUNABLES, TunedValues
from .pointers import INT32, INT64

VALUES = "tuned_values"  # each loaded entry point has its own


class _LiveParams:
    """Takes the place of the module among a kernel's globals."""


class _LiveParamsType(types.Type):
    pass


register_model(_LiveParamsType)(models.OpaqueModel)
typeof_impl.register(_LiveParams)(lambda *_: _LiveParamsType("params"))
lower_constant(_LiveParamsType)(lambda context, *_: context.get_dummy_value())


def with_live_params(function: Callable[..., Any]) -> Callable[..., Any]:
    if not isinstance(function.__globals__.get("params"), ModuleType):
        return function
    return FunctionType(function.__code__, function.__globals__ | {"params": _LiveParams()})


def _values(module: Any) -> Any:
    if VALUES not in module.globals:
        variable = ir.GlobalVariable(module, ir.ArrayType(INT64, MOST_TUNABLES), VALUES)
        variable.initializer = ir.Constant(variable.value_type, None)
        variable.linkage = "linkonce_odr"
    return module.globals[VALUES]


@infer_getattr
class _ParamTyping(AttributeTemplate):
    key = _LiveParamsType

    def generic_resolve(self, _params: Any, name: str) -> Any:
        return self.context.resolve_value_type(getattr(params, name))


@lower_getattr_generic(_LiveParamsType)
def _get_param(context: Any, builder: Any, _type: Any, _params: Any, name: str) -> Any:
    if name in TUNABLES:
        place = [INT32(0), INT32(list(TUNABLES).index(name))]
        return builder.load(builder.gep(_values(builder.module), place, inbounds=True))
    value = getattr(params, name)
    return context.get_constant(context.typing_context.resolve_value_type(value), value)


@intrinsic
def adopt_values(_typer: Any, record: Any) -> Any:
    def generate(_context: Any, builder: Any, _call: Any, arguments: Any) -> None:
        size = INT64(TunedValues.dtype.itemsize)
        target = builder.bitcast(_values(builder.module), arguments[0].type)
        cgutils.raw_memcpy(builder, target, arguments[0], size, 1)

    return types.none(record), generate
