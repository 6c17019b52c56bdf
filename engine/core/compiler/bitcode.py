"""An entry point with every kernel under it, optimised as a whole but for no one processor."""

from llvmlite import binding as llvm

from ..machine.jit import EntryPoint, Kernel
from ..machine.processor import WITH_EXTRAS, this_processor
from .kernels import KERNELS, module_of
from .lanes import HAS_EXTRAS


def compile_to_bitcode(entry: EntryPoint, variant: str) -> bytes:
    has_extras = int(variant == WITH_EXTRAS)
    module = llvm.parse_assembly(f"@{HAS_EXTRAS} = constant i1 {has_extras}")
    module.triple, module.data_layout = module_of(entry).triple, module_of(entry).data_layout
    for kernel in _kernels_under(entry, {}):
        module.link_in(module_of(kernel), preserve=True)
    for value in *module.functions, *module.global_variables:
        if not value.is_declaration and value.name != entry.name:
            value.linkage = "internal"
    _optimise(module)
    # Anything else, such as numba's allocator, would be missing where the code is loaded.
    needed = [each.name for each in module.functions if each.is_declaration]
    if foreign := [name for name in needed if not name.startswith("llvm.")]:
        raise TypeError(f"{entry.name} needs what a kernel may not use: {', '.join(foreign)}")
    return bytes(module.as_bitcode())


def _kernels_under(kernel: Kernel, found: dict[Kernel, None]) -> dict[Kernel, None]:
    found[kernel] = None
    for function in module_of(kernel).functions:
        if function.name in KERNELS and KERNELS[function.name] not in found:
            _kernels_under(KERNELS[function.name], found)
    return found


def _optimise(module: llvm.ModuleRef) -> None:
    tuning = llvm.create_pipeline_tuning_options(speed_level=3)
    # Kernels spell out their own vectors.
    tuning.loop_vectorization = tuning.slp_vectorization = False
    builder = llvm.create_pass_builder(this_processor().new_machine(), tuning)
    builder.getModulePassManager().run(module, builder)
