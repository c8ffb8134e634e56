"""The kit's real script in a bundle of stand-ins, on a machine of stand-ins."""

import json
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

HERE = Path(__file__).resolve().parent
KIT = HERE.parents[1]

TORCH = """
from types import SimpleNamespace as Names
from program import reach
reach("import torch")
__version__ = "2.11.0"
cuda = Names(is_available=lambda: {}, get_device_properties=lambda _: Names(name="Probed", total_memory=16e9))
"""
PEERS = "import json, sys, program; program.time_job(json.loads(sys.argv[1]))"
SHARED_MEMORY = "import shutil, types; shutil.disk_usage = lambda _: types.SimpleNamespace(free={})"


class KitTest(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)

    def start(
        self,
        *arguments,
        faults=None,
        tools=("nvidia-smi", "compute-sanitizer"),
        torch="2.11.0+cu130",
        torch_has_gpu=True,
        shared_memory=2_000_000_000,
        **variables,
    ):
        for folder in ("gpukit", "path"):
            shutil.rmtree(self.folder / folder, ignore_errors=True)
        shutil.copytree(KIT / "gpukit", self.folder / "gpukit")
        program = f"#!{sys.executable} -S\n{(HERE / 'program.py').read_text()}"
        files = {
            "run.py": (KIT / "run.py").read_text(),
            "bundle.json": json.dumps({"pinfeed": "0", "profile": "dev", "torch": "2.11.0"}),
            "gpukit/peers.py": PEERS,
            "site/torch/__init__.py": TORCH.format(torch_has_gpu),
            "site/torch-0.dist-info/METADATA": f"Name: torch\nVersion: {torch}\n",
            "site/torchvision.py": "__version__ = '0.26.0'",
            "site/nvidia/__init__.py": "",
            "site/sitecustomize.py": SHARED_MEMORY.format(shared_memory),
            **dict.fromkeys(["bin/measure", "bin/tests", "site/program.py"], program),
            **{f"path/{tool}": program for tool in tools},
        }
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)
            (self.folder / name).chmod(0o755)
        variables = {
            "PATH": str(self.folder / "path"),
            "PYTHONPATH": "site",
            "PYTHONDONTWRITEBYTECODE": "1",
            "CUDA_HOME": str(self.folder / "toolkit"),
            "TMPDIR": str(self.folder),
            "FAULTS": json.dumps(faults or {}),
            "HANGING": str(self.folder / "hanging"),
            **variables,
        }
        command = [sys.executable, "run.py", "--out", "out/", *arguments]
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        return subprocess.Popen(command, cwd=self.folder, env=variables, text=True, **pipes)

    def run_kit(self, *arguments, **machine):
        """Gives the exit status."""
        with self.start(*arguments, **machine) as kit:
            self.printed = kit.communicate()[0]
        return kit.returncode

    def results(self):
        return json.loads((self.folder / "out/gpu-kit.json").read_text())

    def part(self, title):
        return next(part for part in self.results()["parts"] if part["title"] == title)

    def titles(self, status):
        return [part["title"] for part in self.results()["parts"] if part["status"] == status]

    def logs(self):
        with tarfile.open(self.folder / "out/gpu-kit-logs.tar.gz") as archive:
            return {
                Path(each.name).name: archive.extractfile(each).read().decode() for each in archive if each.isfile()
            }

    def assert_failed(self, title, words):
        self.assertEqual(self.part(title)["status"], "failed")
        self.assertIn(words, self.part(title)["why"])
        self.assertIn(words, self.printed)
        self.assertFalse(self.results()["passed"])
