"""The processor at hand, and LLVM's last step: from bitcode to code that it can run."""

import functools
import os
from dataclasses import dataclass

from llvmlite import binding as llvm

# There are a few instructions that LLVM does not choose by itself. So bitcode comes in three
# variants: for any processor, for AVX2, and for the AVX-512 of Ice Lake, Zen 4 and later.
EXTRA_FEATURES = {"+avx512vbmi2", "+avx512vnni"}
VARIANTS = PLAIN, WITH_AVX2, WITH_EXTRAS = "plain", "avx2", "avx512"

_engines: list[
    llvm.ExecutionEngine
] = []  # each owns the memory of the code that was loaded into it


@dataclass(frozen=True)
class Processor:
    triple: str
    name: str
    features: str

    @property
    def variant(self) -> str:
        features = set(self.features.split(","))
        if features >= EXTRA_FEATURES:
            return WITH_EXTRAS
        return WITH_AVX2 if "+avx2" in features else PLAIN

    def new_machine(self) -> llvm.TargetMachine:
        target = llvm.Target.from_triple(self.triple)
        # Each kind of processor has one way of addressing that LLVM's loader gets right.
        reloc = "static" if target.name.startswith("x86") else "default"
        return target.create_target_machine(self.name, self.features, 3, reloc, jit=True)


@functools.cache
def this_processor() -> Processor:
    """numba's two variables name another one, to try the code that an older processor gets."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    triple = llvm.get_process_triple()
    if name := os.environ.get("NUMBA_CPU_NAME"):
        return Processor(triple, name, os.environ.get("NUMBA_CPU_FEATURES", ""))
    try:
        features = llvm.get_host_cpu_features().flatten()
    except RuntimeError:  # LLVM cannot list them on every system
        features = ""
    return Processor(triple, llvm.get_host_cpu_name(), features)


def finish(bitcode: bytes, processor: Processor) -> bytes:
    """An object file. Raises RuntimeError if this LLVM is too old for the bitcode."""
    machine, module = processor.new_machine(), llvm.parse_bitcode(bitcode, llvm.create_context())
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    return bytes(machine.emit_object(module))


def link(object_file: bytes, symbol: str) -> int:
    """Bring an object file into this process, and return the address of one of its functions."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), this_processor().new_machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(object_file))
    engine.finalize_object()
    _engines.append(engine)
    return int(engine.get_function_address(symbol))
