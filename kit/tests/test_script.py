"""The script's handling of a GPU, of failures and of time, with stand-ins for torch and the two programs."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from gpukit import process
from gpukit.parts import CONTROL
from gpukit.plan import COMPARISONS

KIT = Path(__file__).resolve().parents[1]

TORCH = """
from types import SimpleNamespace as Names
__version__ = "2.11.0"
cuda = Names(is_available=lambda: True, get_device_properties=lambda _: Names(name="Stand-in", total_memory=16e9))
"""

# Its ceilings run at 10 and 30 steps a second, and it dies in the second run of the bandwidth.
MEASURE = """
import json, sys
if sys.argv[1] != "time":
    print(json.dumps({"count": 9, "mean_bytes": 9, "left_out": 0, "cores": 6}))
    sys.exit()
job = json.loads(sys.argv[2])
for number, run in enumerate(job["runs"]):
    if (job["work"], number) == ("bandwidth", 1):
        sys.exit("the copy broke")
    print(json.dumps({**run, "steps": {0: 10, 2: 30}.get(number, 19), "seconds": 1}))
"""


class WholeScript(unittest.TestCase):
    def run_kit(self, tests=f"test {CONTROL} ... ok", version="2.11.0+cu130"):
        folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, folder)
        shutil.copytree(KIT / "gpukit", folder / "gpukit")
        files = {
            "run.py": (KIT / "run.py").read_text(),
            "bundle.json": json.dumps({"pinfeed": "0", "profile": "dev", "torch": "2.11.0"}),
            "bin/measure": f"#!{sys.executable}\n{MEASURE}",
            "bin/tests": f"#!{sys.executable}\nprint({tests!r})",
            "site/torch/__init__.py": TORCH,
            "site/torch-0.dist-info/METADATA": f"Name: torch\nVersion: {version}\n",
            "site/torchvision.py": "raise ImportError('it is absent')",
            "site/nvidia/__init__.py": "",
        }
        for name, text in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)
            (folder / name).chmod(0o755)
        variables = {**os.environ, "PATH": "", "PYTHONPATH": "site"}
        ended = subprocess.run([sys.executable, "run.py"], cwd=folder, env=variables, capture_output=True, text=True)
        results = folder / "gpu-kit.json"
        return ended, json.loads(results.read_text())["parts"] if results.exists() else None

    def test_a_failed_part_is_reported_and_the_rest_still_run(self):
        ended, parts = self.run_kit()
        self.assertEqual(ended.returncode, 1)
        statuses = [part["status"] for part in parts]
        self.assertEqual(statuses, ["passed"] * 4 + ["failed"] + ["passed"] * 2 + ["skipped"] * 4)
        self.assertEqual(len(parts[4]["runs"]), 1)
        for words in ("GPU: Stand-in", "| the copy broke", "torchvision cannot be imported (it is absent)"):
            self.assertIn(words, ended.stdout)

    def test_a_share_is_of_the_mean_ceiling_and_the_sweep_reaches_all_cores(self):
        ended, parts = self.run_kit()
        fed = [(run["workers"], run["share"]) for run in parts[3]["runs"] if run["feed"] == "loader"]
        self.assertEqual(fed, [(6, 0.95), (4, 0.95), (2, 0.95), (1, 0.95)])
        self.assertEqual(parts[3]["batch_size"], 128)
        self.assertIn("95.00% of its ceiling. The goal of 99% is missed.", ended.stdout)

    def test_gpu_tests_without_their_control_fail(self):
        _, parts = self.run_kit(tests="test other::hardware ... ok")
        self.assertEqual((parts[2]["title"], parts[2]["status"]), ("Tests", "failed"))

    def test_another_release_of_torch_is_refused_by_name(self):
        ended, parts = self.run_kit(version="2.1.1")
        self.assertEqual((ended.returncode, parts), (1, None))
        self.assertIn("has 2.1.1); install torch==2.11.0", ended.stderr)


class Time(unittest.TestCase):
    def test_a_program_is_stopped_at_its_limit_and_keeps_its_answers(self):
        outcome = process.run(["sh", "-c", """echo '{"steps": 1}'; printf '{"ste'; sleep 600"""], 2)
        self.assertEqual((outcome.failure, outcome.answers()), ("it was stopped at its limit of 2 s", [{"steps": 1}]))

    def test_parts_that_all_hang_each_get_their_time_and_end_within_8_minutes(self):
        clock, waiting = process.Clock(), [each.usual_seconds() for each in COMPARISONS]
        while waiting:
            usual = waiting.pop(0)
            limit = clock.limit(usual, reserved=sum(waiting))
            self.assertGreater(limit, usual - 1)
            clock.start -= limit
        self.assertLess(clock.spent(), 8 * 60)
