"""CUDA tensors, on the simulated driver and on any GPU that there is."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch
from support import CHECKOUT

SCRIPT = Path(__file__).with_name("on_cuda.py")


def test_on_the_simulated_driver(folder, tmp_path):
    library = Path(os.environ.get("CARGO_TARGET_DIR", CHECKOUT / "target")) / "debug/libcuda_simulator.so"
    assert library.exists(), "run `cargo build --package cuda-simulator`, as `make test` does"
    (tmp_path / "libcuda.so.1").symlink_to(library.resolve())
    variables = {"LD_PRELOAD": "libcuda.so.1", "LD_LIBRARY_PATH": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, SCRIPT, folder], env=os.environ | variables, stdout=subprocess.PIPE, text=True, timeout=300
    )
    assert (done.returncode, done.stdout) == (0, "simulated\n")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs an NVIDIA GPU")
def test_on_a_gpu(folder):
    subprocess.run([sys.executable, SCRIPT, folder], check=True, timeout=300)
