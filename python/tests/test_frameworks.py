"""Two ranks under each library that shards, wraps or rebuilds a DataLoader."""

import json
import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

STEPS, SAVED_AT = 4, 2


@pytest.mark.parametrize("framework", ["ddp", "lightning", "accelerate", "transformers"])
def test_each_sample_comes_once_an_epoch_and_a_resume_goes_on(folder, tmp_path, framework):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    torchrun = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--master-addr=127.0.0.1",
        f"--master-port={port}",
    ]
    variables = {"GLOO_SOCKET_IFNAME": "lo", "HF_HUB_OFFLINE": "1", "CUDA_VISIBLE_DEVICES": ""}
    script = Path(__file__).with_name("frameworks.py")
    subprocess.run(
        [*torchrun, script, framework, folder, tmp_path], env=os.environ | variables, check=True, timeout=600
    )

    ranks = [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in (0, 1)]
    assert all(rank["natives"] == [True, True] for rank in ranks)
    epochs = [
        [label for rank in ranks for labels, _ in rank["runs"][0][start : start + STEPS] for label in labels]
        for start in (0, STEPS)
    ]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(range(24)) and epochs[0] != epochs[1]
    for unbroken, resumed in (rank["runs"] for rank in ranks):
        # Trainer saves no loader's state. It skips the batches, so the samples are the same and their crops are new.
        compared = 1 if framework == "transformers" else 2
        assert [step[:compared] for step in resumed] == [step[:compared] for step in unbroken[SAVED_AT:]]
