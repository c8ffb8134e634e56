"""Signals, the GIL, forks and the interpreter's end."""

import contextlib
import gc
import os
import signal
import threading
import time
from pathlib import Path

import numpy as np
import pytest
from support import Own, cropping, run_python

import pinfeed
from pinfeed.torch import DataLoader


class Gated:
    """Its samples wait for the gate."""

    def __init__(self):
        self.gate, self.entered = threading.Event(), threading.Event()

    def __len__(self):
        return 4

    def __getitem__(self, index):
        if threading.current_thread() is not threading.main_thread():
            self.entered.set()
            assert self.gate.wait(60)
        return pinfeed.Image.from_pixels(np.full((2, 2), index, np.uint8))


def threads():
    return list(Path("/proc/self/task").iterdir())


def soon(is_true):
    """A thread that has been joined can stay listed for a moment."""
    return any(is_true() or time.sleep(0.01) for _ in range(1000))


def interrupted(call):
    """Only a wait that gives up the GIL lets the timer's thread send the signal."""
    with pytest.raises(KeyboardInterrupt):
        threading.Timer(0.5, os.kill, (os.getpid(), signal.SIGINT)).start()
        call()


def test_ctrl_c_ends_a_wait_and_loses_no_batch():
    dataset = Gated()
    batches = iter(DataLoader(dataset, 2, num_workers=1))
    interrupted(lambda: next(batches))
    dataset.gate.set()
    assert [batch[:, 0, 0, 0].tolist() for batch in batches] == [[0, 1], [2, 3]]


def test_ctrl_c_ends_the_waits_of_a_replay():
    replay = pinfeed.Replay(10, min_fill=2, samples_per_insert=1, max_lead=1)
    interrupted(lambda: [replay.insert(1) for _ in range(9)])
    interrupted(lambda: list(replay.loader(2)))


def test_a_timeout_names_the_stuck_sample():
    dataset = Gated()
    with pytest.raises(RuntimeError, match="sample 0: it is still loading"):
        list(DataLoader(dataset, num_workers=1, timeout=2))
    dataset.gate.set()


def test_dropping_gives_up_the_gil_and_ends_the_threads():
    def is_ours(task):
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            return "pinfeed" in (task / "comm").read_text()

    def ours():
        return set(filter(is_ours, threads()))

    gc.collect()
    before, dataset = ours(), Gated()
    loader = pinfeed.Loader(dataset, num_workers=1)
    dataset.entered.wait()
    assert ours() - before
    threading.Timer(0.05, dataset.gate.set).start()
    gc.disable()
    try:
        # The worker can end only if the timer and the worker itself get the GIL during this.
        del loader
        assert dataset.gate.is_set() and soon(lambda: not ours() - before)
    finally:
        gc.enable()


def test_a_data_loader_is_freed_without_the_collector(folder):
    gc.collect()
    gc.disable()
    try:
        before = len(threads())
        for _ in range(10):
            next(iter(DataLoader(Own(folder, cropping()), num_workers=4)))
        assert soon(lambda: len(threads()) <= before + 2)
    finally:
        gc.enable()


BUSY = """
    import os, sys, threading, time, numpy as np, pinfeed

    class Busy:
        def __len__(self):
            return 10**6
        def __getitem__(self, index):
            time.sleep(float(sys.argv[1]))
            return pinfeed.Image.from_pixels(np.ones((64, 64), np.uint8)), np.ones(3)

    loader = pinfeed.Loader(Busy(), batch_size=100, prefetch=50, num_workers=4)
"""


@pytest.mark.parametrize("pause", ["0", "0.001", "1.2"])
def test_the_interpreter_exits_cleanly_with_live_loaders(pause):
    rest = """
    other = pinfeed.Loader(pinfeed.from_array(np.ones((100, 9))))
    kept = next(iter(other))
    replay = pinfeed.Replay(5)
    threading.Thread(target=lambda: list(replay.loader(2)), daemon=True).start()
    time.sleep(0.1)
    """
    assert run_python(BUSY + rest, pause).stderr == ""


STUCK_AT_EXIT = """
    import contextlib, io, os, sys, threading, time, numpy as np, PIL.Image, pinfeed

    entered, pause = threading.Event(), lambda: time.sleep(0.001)

    def stuck(*_):
        while threading.current_thread() is not threading.main_thread():
            pause()
            entered.set()
        return np.ones(3)

    class Stuck:
        __getitem__ = stuck
        def __len__(self):
            return 100

    class SlowToEnd:
        "Keeps the interpreter finalizing while the stuck thread asks for the GIL."
        def __del__(self, sleep=time.sleep):
            sleep(0.3)

    def decode_bad_jpeg():
        "libjpeg gives up with a `longjmp`."
        PIL.Image.new("RGB", (8, 8)).save(file := io.BytesIO(), "JPEG")
        file.seek(file.getvalue().index(b"\\xff\\xc4") + 5)
        file.write(b"\\xff" * 16)
        with contextlib.suppress(OSError):
            PIL.Image.open(file).load()
            os._exit(1)

    def in_daemon(call):
        threading.Thread(target=call, daemon=True).start()

    sys.modules["slow_to_end"] = SlowToEnd()
    exec(sys.argv[1])
    assert entered.wait(60)
"""

STUCK_THREADS = {
    "worker": "loader = pinfeed.Loader(Stuck(), num_workers=2)",
    "worker that never lets the GIL go": "pause = int; loader = pinfeed.Loader(Stuck(), num_workers=2)",
    "worker in torch": "import torch; pause = torch.ones(3).sum; loader = pinfeed.Loader(Stuck(), num_workers=2)",
    "worker of a closed loader": "loader = pinfeed.Loader(Stuck(), num_workers=2); entered.wait(); loader.close()",
    "worker after a bad JPEG": "pause = decode_bad_jpeg; loader = pinfeed.Loader(Stuck(), num_workers=2)",
    "daemon that has inserted": "Stuck.__fspath__ = stuck; "
    "in_daemon(lambda: (pinfeed.Replay(5).insert(1), pinfeed.Mask.open(Stuck())))",
    "daemon that loads": "in_daemon(lambda: list(pinfeed.Loader(Stuck(), num_workers=0)))",
    "daemon that gets an error": "pinfeed._errors.exception = stuck; in_daemon(lambda: pinfeed.Image.open(''))",
    "daemon that computes": "pinfeed._outputs.as_numpy = stuck; "
    "in_daemon(lambda: np.asarray(pinfeed.Mask.from_pixels(np.ones((2, 2), np.uint8))))",
}


@pytest.mark.parametrize("thread", STUCK_THREADS)
def test_a_thread_that_is_still_in_python_does_not_abort_the_exit(thread):
    assert run_python(STUCK_AT_EXIT, STUCK_THREADS[thread]).stderr == ""


def test_use_after_a_fork_is_a_clear_error():
    rest = """
    batches = iter(loader)
    next(batches)
    if os.fork() == 0:
        for use in (lambda: next(batches), lambda: next(iter(loader)), loader.report):
            try:
                use()
            except pinfeed.Error as error:
                print(error)
        del batches, loader
        print(len(list(pinfeed.Loader(pinfeed.from_array([1, 2])))))
        sys.exit()
    assert os.wait()[1] == 0
    next(batches)
    """
    *errors, made_anew = run_python(BUSY + rest, "0").stdout.splitlines()
    assert len(errors) == 3 and all("do not survive a fork" in error for error in errors) and made_anew == "2"
