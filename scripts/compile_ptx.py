"""Compile a kernel to PTX, and check that ptxas takes it for each generation of GPU.

`make ptx` installs NVIDIA's two packages and runs this. Neither needs a GPU.
"""

import argparse
import ctypes
import os
import subprocess
import sys
from pathlib import Path

# The oldest that NVRTC 12.0 and a CUDA 13 driver both take. Drivers compile it for any later GPU.
VIRTUAL_ARCHITECTURE = "compute_52"
CHECKED_ARCHITECTURES = ["sm_75", "sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"]


def read_text(nvrtc: ctypes.CDLL, program: ctypes.c_void_p, part: str) -> str:
    """Fetch a program's `PTX` or its `ProgramLog`."""
    size = ctypes.c_size_t()
    nvrtc[f"nvrtcGet{part}Size"](program, ctypes.byref(size))
    text = ctypes.create_string_buffer(size.value)
    nvrtc[f"nvrtcGet{part}"](program, text)
    return text.value.decode()


def compile_to_ptx(packages: Path, source: Path) -> str:
    """Return the PTX of `source`, or exit with the compiler's complaints."""
    libraries = packages / "nvidia/cuda_nvrtc/lib"
    ctypes.CDLL(str(libraries / "libnvrtc-builtins.so.12.0"))
    nvrtc = ctypes.CDLL(str(libraries / "libnvrtc.so.12"))
    program = ctypes.c_void_p()
    nvrtc.nvrtcCreateProgram(ctypes.byref(program), source.read_bytes(), source.name.encode(), 0, None, None)
    options = (ctypes.c_char_p * 1)(f"--gpu-architecture={VIRTUAL_ARCHITECTURE}".encode())
    if nvrtc.nvrtcCompileProgram(program, len(options), options) != 0:
        sys.exit(read_text(nvrtc, program, "ProgramLog"))
    return read_text(nvrtc, program, "PTX")


def main() -> None:
    """Write the PTX beside its source, or compare it with what is there."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("packages", type=Path, help="the folder that pip installed NVRTC and ptxas into")
    parser.add_argument("source", type=Path, help="the kernel's .cu file")
    parser.add_argument("--check", action="store_true", help="fail if the PTX is out of date; write nothing")
    arguments = parser.parse_args()

    target = arguments.source.with_suffix(".ptx")
    ptx = compile_to_ptx(arguments.packages, arguments.source).rstrip() + "\n"
    if not arguments.check:
        target.write_text(ptx)
    elif target.read_text() != ptx:
        sys.exit(f"{target} is not what {arguments.source.name} compiles to; run `make ptx`")

    ptxas = arguments.packages / "nvidia/cu13/bin/ptxas"
    for architecture in CHECKED_ARCHITECTURES:
        subprocess.run([ptxas, f"-arch={architecture}", "--warning-as-error", "-o", os.devnull, target], check=True)
    print(f"{target} assembles for {', '.join(CHECKED_ARCHITECTURES)}")


if __name__ == "__main__":
    main()
