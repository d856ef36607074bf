"""Builds a batch of ocblas-dump's kernels with their language's tools, and runs them if it can.

    run_batch.py LANGUAGE FOLDER

FOLDER holds launches.json and memory.bin, which is updated in place. A launch is a kernel's JSON,
with n and each parameter's place in the memory. A language that only compiles leaves its assembly
in compiled.txt. Exit status 77 means that a tool is missing.
"""

import ctypes
import ctypes.util
import importlib
import json
import os
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

Launch = dict[str, Any]

# Fewer threads than most launches have elements, so that the kernels' loops go round.
BLOCKS = 2


class MissingTool(Exception):
    pass


def module(name: str) -> Any:
    try:
        return importlib.import_module(name)
    except ImportError as error:
        raise MissingTool(f"Python's {name}") from error


def one_program(launches: list[Launch]) -> tuple[str, list[str]]:
    """All the sources as one, since compilers are slow to start, and each launch's entry in it."""
    names: dict[str, str] = {}
    text = ""
    for launch in launches:
        source, entry = launch["source"], launch["entry"]
        if source not in names:
            names[source] = f"{entry}_{len(names)}"
            text += f"#define {entry} {names[source]}\n{source}#undef {entry}\n"
    return text, [names[launch["source"]] for launch in launches]


def c_arguments(launch: Launch, value_pattern: str) -> str:
    return ", ".join(
        ("({}){}" if "alignment" in parameter else value_pattern).format(
            parameter["type"].rstrip("&"), f"(memory + {parameter['start']})"
        )
        for parameter in launch["params"]
    )


def bytes_of(parameter: dict[str, Any], memory: bytearray) -> memoryview:
    return memoryview(memory)[parameter["start"] : parameter["start"] + parameter["bytes"]]


def load_nvrtc() -> ctypes.CDLL:
    wheel = Path(sysconfig.get_path("purelib")) / "nvidia/cu13/lib"
    if (wheel / "libnvrtc.so.13").exists():
        # NVRTC asks for this by name, and the wheel's folder is on no search path.
        ctypes.CDLL(str(next(wheel.glob("libnvrtc-builtins.so.*"))))
        return ctypes.CDLL(str(wheel / "libnvrtc.so.13"))
    for place in (ctypes.util.find_library("nvrtc"), "/usr/local/cuda/lib64/libnvrtc.so"):
        try:
            return ctypes.CDLL(str(place))
        except OSError:
            continue
    raise MissingTool("NVRTC")


def compile_cuda(launches: list[Launch], _memory: bytearray) -> None:
    nvrtc = load_nvrtc()
    program = ctypes.c_void_p()
    source = one_program(launches)[0].encode()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source, b"all.cu", 0, None, None)

    def fetch(what: str) -> str:
        size = ctypes.c_size_t()
        getattr(nvrtc, f"nvrtcGet{what}Size")(program, ctypes.byref(size))
        text = ctypes.create_string_buffer(size.value)
        getattr(nvrtc, f"nvrtcGet{what}")(program, text)
        return text.value.decode()

    # A real architecture, so that the inline PTX is assembled too.
    if nvrtc.nvrtcCompileProgram(program, 1, (ctypes.c_char_p * 1)(b"-arch=sm_75")) != 0:
        sys.exit(fetch("ProgramLog"))
    Path("compiled.txt").write_text(fetch("PTX"))


def hip_command() -> list[str]:
    """A clang that reads ROCm's device library, which not every version does."""
    flags = ["-x", "hip", "--cuda-device-only", "--offload-arch=gfx906", "-nogpuinc", "-S", "-O1"]
    clangs = [shutil.which("clang++"), *sorted(Path("/usr/bin").glob("clang++-*"))]
    for library in Path("/usr/lib").glob("*/**/amdgcn/bitcode/ocml.bc"):
        for clang in filter(None, clangs):
            command = [str(clang), *flags, f"--hip-device-lib-path={library.parent}"]
            probe = subprocess.run([*command, os.devnull, "-o", "-"], capture_output=True)
            if probe.returncode == 0:
                return command
    raise MissingTool("rocm-device-libs, and a clang that can read it")


def compile_hip(launches: list[Launch], _memory: bytearray) -> None:
    Path("all.hip").write_text(one_program(launches)[0])
    subprocess.run([*hip_command(), "-Werror", "all.hip", "-o", "compiled.txt"], check=True)
    lines = Path("compiled.txt").read_text().splitlines()
    called = {line.split()[-1].split("@")[0] for line in lines if "@" in line and "__ocml" in line}
    defined = {line.split(":")[0] for line in lines if line.startswith("__ocml")}
    if unknown := {name for name in called if name.startswith("__ocml")} - defined:
        sys.exit(f"ROCm has no {sorted(unknown)}")


def run_opencl(launches: list[Launch], memory: bytearray) -> None:
    os.environ.update(
        POCL_CACHE_DIR=os.getcwd(), POCL_WORK_GROUP_METHOD="loops", PYOPENCL_NO_CACHE="1"
    )
    cl = module("pyopencl")
    try:
        platform = next(p for p in cl.get_platforms() if "Portable" in p.name)
    except (cl.Error, StopIteration) as error:
        raise MissingTool("PoCL") from error
    context = cl.Context(platform.get_devices(cl.device_type.CPU))
    queue = cl.CommandQueue(context)
    buffer = cl.Buffer(context, cl.mem_flags.COPY_HOST_PTR, hostbuf=memory)

    # PoCL links each kernel that is launched on its own, so one kernel calls all but the first.
    text, entries = one_program(launches)
    text += "__kernel void the_rest(__global uchar* memory) {\n"
    for entry, launch in zip(entries[1:], launches[1:], strict=True):
        text += f"  {entry}({c_arguments(launch, '*(__global {}*){}')});\n"
    options = "-cl-std=CL1.2 -Werror -cl-fp32-correctly-rounded-divide-sqrt"
    program = cl.Program(context, text + "}\n").build(options)

    first = launches[0]
    arguments = [
        buffer.get_sub_region(parameter["start"], parameter["bytes"])
        if "alignment" in parameter
        else bytes(bytes_of(parameter, memory))
        for parameter in first["params"]
    ]
    blocks = -(-first["n"] // first["elements_per_block"])
    threads = first["block"][0]
    cl.Kernel(program, entries[0])(queue, (blocks * threads,), (threads,), *arguments)
    cl.Kernel(program, "the_rest")(queue, (BLOCKS,), (1,), buffer)
    cl.enqueue_copy(queue, memory, buffer)


def launch_wgsl(wgpu: Any, device: Any, launch: Launch, memory: bytearray) -> None:
    values = bytearray(1024)
    buffers = {}
    for parameter in launch["params"]:
        data = bytes_of(parameter, memory)
        if "offset" in parameter:
            values[parameter["offset"] : parameter["offset"] + len(data)] = data
        else:
            usage = wgpu.BufferUsage.STORAGE | wgpu.BufferUsage.COPY_SRC
            buffers[parameter["binding"]] = device.create_buffer_with_data(data=data, usage=usage)
    uniform = device.create_buffer_with_data(data=values, usage=wgpu.BufferUsage.UNIFORM)
    buffers[launch["params"][0]["binding"]] = uniform

    shader = device.create_shader_module(code=launch["source"])
    stage = {"module": shader, "entry_point": launch["entry"]}
    pipeline = device.create_compute_pipeline(layout="auto", compute=stage)
    entries = [{"binding": k, "resource": {"buffer": buffer}} for k, buffer in buffers.items()]
    group = device.create_bind_group(layout=pipeline.get_bind_group_layout(0), entries=entries)
    encoder = device.create_command_encoder()
    work = encoder.begin_compute_pass()
    work.set_pipeline(pipeline)
    work.set_bind_group(0, group)
    work.dispatch_workgroups(BLOCKS)
    work.end()
    device.queue.submit([encoder.finish()])
    for parameter in launch["params"]:
        if parameter["kind"] == "output":
            bytes_of(parameter, memory)[:] = device.queue.read_buffer(buffers[parameter["binding"]])


def run_wgsl(launches: list[Launch], memory: bytearray) -> None:
    os.environ.update(MESA_SHADER_CACHE_DISABLE="true", XDG_RUNTIME_DIR=os.getcwd())
    wgpu = module("wgpu")
    for adapter in wgpu.gpu.enumerate_adapters_sync():
        if (adapter.info["adapter_type"], adapter.info["backend_type"]) == ("CPU", "Vulkan"):
            features = {feature for launch in launches for feature in launch["features"]}
            device = adapter.request_device_sync(required_features=sorted(features))
            for launch in launches:
                launch_wgsl(wgpu, device, launch, memory)
            return
    raise MissingTool("Mesa's software Vulkan")


def run_metal_as_cpp(launches: list[Launch], memory: bytearray) -> None:
    """Any overflow or bad conversion, which Metal leaves undefined too, ends the process."""
    compiler = ["g++", "-x", "c++", "-std=c++14", f"-I{Path(__file__).parent / 'stand_in'}"]
    probe = [*compiler, "-fsyntax-only", "-include", "metal_stdlib", os.devnull]
    if not shutil.which("g++") or subprocess.run(probe, capture_output=True).returncode != 0:
        raise MissingTool("a g++ with _Float16")
    text, entries = one_program(launches)
    text += 'extern "C" void run(char* memory, uint thread, uint threads) {\n'
    for entry, launch in zip(entries, launches, strict=True):
        text += f"  {entry}({c_arguments(launch, '*({}*){}')}, thread, threads);\n"
    Path("all.metal").write_text(text + "}\n")
    traps = "-fsanitize=signed-integer-overflow,integer-divide-by-zero,float-cast-overflow,shift"
    flags = ["-shared", "-fPIC", "-fsigned-char", "-ffp-contract=off", "-Wno-attributes", traps]
    subprocess.run(
        [*compiler, *flags, "-fno-sanitize-recover=all", "all.metal", "-o", "all.so"], check=True
    )
    run = ctypes.CDLL("./all.so").run
    for thread in range(BLOCKS):
        run((ctypes.c_char * len(memory)).from_buffer(memory), thread, BLOCKS)


def main() -> None:
    language, folder = sys.argv[1:]
    tools = {
        "cuda": compile_cuda,
        "hip": compile_hip,
        "opencl": run_opencl,
        "wgsl": run_wgsl,
        "metal": run_metal_as_cpp,
    }
    os.chdir(folder)
    memory = bytearray(Path("memory.bin").read_bytes())
    try:
        tools[language](json.loads(Path("launches.json").read_text()), memory)
    except MissingTool as missing:
        print(f"needs {missing}")
        sys.exit(77)
    Path("memory.bin").write_bytes(memory)


if __name__ == "__main__":
    main()
