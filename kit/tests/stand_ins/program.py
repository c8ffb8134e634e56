"""Every program that the kit starts, chosen by the name that it is run under.

Each does its job at once, unless the variable FAULTS gives a fault for the step that it has reached.
"""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

GPU_TESTS = [
    "protocol::first::hardware",
    "protocol::second::hardware",
    "control::without_the_copy_wait::hardware",
    "values::conversions::hardware",
    "resident::crops::hardware",
    "resident::without_a_wait::hardware",
    "resident::graph_capture::hardware",
    "resident::exit_early::hardware",
    "resident::device_timeout::hardware",
]
OTHER_TESTS = ["values::conversions::cpu", "values::conversions::simulator"]


def reach(step):
    fault = json.loads(os.environ["FAULTS"]).get(step)
    if fault:
        print(f"last words of {step}", file=sys.stderr, flush=True)
    if fault == "hang":
        child = subprocess.Popen([sys.executable, "-c", "import time; time.sleep(100)"])
        with Path(os.environ["HANGING"]).open("a") as hanging:
            hanging.write(f"{os.getpid()} {child.pid}\n")
        time.sleep(100)
    elif fault == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    elif fault == "fail":
        sys.exit(3)
    elif fault is not None:
        print(fault)
        sys.exit(0)


def nvidia_smi(_):
    reach("nvidia-smi")
    print("Listed, 580.1, 81559")


def time_job(job):
    """The ceilings run at 10 and 30 steps a second, and the rest at 19."""
    for number, run in enumerate(job["runs"]):
        reach(f"{job['work']} {number}")
        steps = {0: 10, 2: 30}.get(number, 19)
        print(json.dumps({**run, "steps": steps, "seconds": 1, "ran_on_gpu": job["on_gpu"]}), flush=True)


def measure(arguments):
    reach(arguments[0])
    if arguments[0] == "time":
        time_job(json.loads(arguments[1]))
    else:
        print(json.dumps({"count": 9, "mean_bytes": 9, "left_out": 0, "cores": 16}))


def tests(arguments):
    if "--list" in arguments:
        reach(" ".join(arguments))
        for name in GPU_TESTS + ([] if "--ignored" in arguments else OTHER_TESTS):
            print(f"{name}: test")
    else:
        reach(arguments[0])
        print(*(f"line {number}" for number in range(500)), sep="\n")
        print(
            f"test result: ok. {int(arguments[0] in OTHER_TESTS or '--include-ignored' in arguments)} passed; 0 failed"
        )


def compute_sanitizer(arguments):
    command = arguments[[Path(argument).name for argument in arguments].index("tests") :]
    subprocess.run(command, check=True)
    reach(f"sanitizer {command[1]}")
    print("========= ERROR SUMMARY: 0 errors")


if __name__ == "__main__":
    globals()[Path(sys.argv[0]).name.replace("-", "_")](sys.argv[1:])
