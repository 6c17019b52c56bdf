"""An entry point with every kernel under it, optimised as a whole but for no one processor."""

from llvmlite import binding as llvm

from ..machine.jit import EntryPoint, Kernel
from ..machine.processor import this_processor
from .kernels import KERNELS, module_of
from .variants import constants_for

Modules = dict[Kernel, llvm.ModuleRef]


def compile_to_bitcode(entry: EntryPoint, variant: str) -> bytes:
    module = linked(entry, variant)
    optimise(module, entry.name, this_processor().new_machine())
    # Anything else, such as numba's allocator, would be missing where the code is loaded.
    needed = [each.name for each in module.functions if each.is_declaration]
    if foreign := [name for name in needed if not name.startswith("llvm.")]:
        raise TypeError(f"{entry.name} needs what a kernel may not use: {', '.join(foreign)}")
    return bytes(module.as_bitcode())


def linked(entry: EntryPoint, variant: str) -> llvm.ModuleRef:
    module = llvm.parse_assembly(constants_for(variant))
    parts = _modules_under(entry, entry.is_tuning, {})
    module.triple, module.data_layout = parts[entry].triple, parts[entry].data_layout
    for part in parts.values():
        module.link_in(part, preserve=True)
    return module


def _modules_under(kernel: Kernel, is_tuning: bool, found: Modules) -> Modules:
    found[kernel] = module_of(kernel, is_tuning)
    for function in found[kernel].functions:
        if function.name in KERNELS and KERNELS[function.name] not in found:
            _modules_under(KERNELS[function.name], is_tuning, found)
    return found


def optimise(module: llvm.ModuleRef, exported: str, machine: llvm.TargetMachine) -> None:
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != exported:
            value.linkage = "internal"
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # Kernels spell out their own vectors.
    tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(machine, tuning)
    builder.getModulePassManager().run(module, builder)
