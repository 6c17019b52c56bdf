"""The same kernels as code for an NVIDIA GPU, where each thread does one turn of a loop."""

from llvmlite import binding as llvm
from llvmlite import ir

from ..machine.jit import EntryPoint
from ..machine.processor import PLAIN
from .bitcode import linked, optimise
from .pointers import ADDRESS, INT32, INT64

TRIPLE = "nvptx64-nvidia-cuda"
OLDEST_GPU = "sm_80"  # the driver finishes the code for any later one


def compile_to_ptx(entry: EntryPoint) -> bytes:
    """The entry point's first two arguments must be a range. Its launcher lacks the first."""
    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(OLDEST_GPU, opt=3)
    module, launcher = linked(entry, PLAIN), llvm.parse_assembly(str(_launcher(entry)))
    for part in module, launcher:
        part.triple, part.data_layout = TRIPLE, str(machine.target_data)
    module.link_in(launcher)
    optimise(module, entry.function.__name__, machine)
    return str(machine.emit_assembly(module)).encode()


def _launcher(entry: EntryPoint) -> ir.Module:
    module = ir.Module()
    kinds = [INT64 if kind is int else ADDRESS for kind in entry.parameters.values()]
    loop = ir.Function(module, ir.FunctionType(ir.VoidType(), kinds), entry.name)
    prototype = ir.FunctionType(ir.VoidType(), kinds[1:])
    launcher = ir.Function(module, prototype, entry.function.__name__)
    launcher.calling_convention = "ptx_kernel"
    builder = ir.IRBuilder(launcher.append_basic_block())

    def register(name: str) -> ir.Value:
        read = ir.Function(module, ir.FunctionType(INT32, []), f"llvm.nvvm.read.ptx.sreg.{name}.x")
        return builder.zext(builder.call(read, []), INT64)

    end, *others = launcher.args
    thread = builder.add(builder.mul(register("ctaid"), register("ntid")), register("tid"))
    with builder.if_then(builder.icmp_signed("<", thread, end)):
        builder.call(loop, [thread, builder.add(thread, INT64(1)), *others])
    builder.ret_void()
    return module
