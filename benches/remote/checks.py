"""Each comparison, as rows of a table."""

import functools
import hashlib
import json
import shutil
import statistics
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from . import s3
from .formats import written
from .proxy import Proxy

DELAY = 0.05
FIRST, LATER = "first_epoch_samples_per_s", "samples_per_s"
RIVALS = {"litdata": "litdata", "mosaic": "mds", "webdataset": "tar", "datasets": "parquet"}

Row = tuple[str, str]
Figures = dict[str, Any]


@dataclass
class Rig:
    pinfeed: Path
    tree: Path
    scratch: Path
    server: s3.Server
    proxy: Proxy
    rounds: int
    rival_workers: list[int]

    def url(self, name: str) -> str:
        """Uploads that format, the first time."""
        if not (mark := self.scratch / f"{name}.uploaded").exists():
            self.server.put_folder(f"bench/{name}", written(self.tree, name))
            mark.touch()
        return f"s3://bench/{name}"

    def empty(self, name: str) -> Path:
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        (self.scratch / name).mkdir()
        return self.scratch / name

    def run(self, *command: object, delay: float = DELAY) -> str:
        self.proxy.delay = delay
        environment = s3.environment(self.proxy.endpoint, self.scratch / "home")
        done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True, check=False)
        if done.returncode != 0:
            raise RuntimeError(f"{command} failed:\n{done.stderr[-3000:]}")
        return done.stdout

    def train(self, data: object, *flags: object, delay: float = DELAY) -> Figures:
        command = (self.pinfeed, "bench", "--json", "--workload", "train", "--data", data, *flags)
        figures: Figures = json.loads(self.run(*command, delay=delay))
        return figures

    def rival(self, name: str, workers: int) -> Figures:
        self.url(RIVALS[name])
        command = (sys.executable, "-m", "remote.rivals", name, workers)
        try:
            output = self.run(*command, self.empty("rival"))
        except RuntimeError as error:
            # Mosaic now and then fails on a shard that it has just downloaded.
            print(f"note: {name} failed, and gets one more try: {str(error)[-200:]}", file=sys.stderr)
            output = self.run(*command, self.empty("rival"))
        figures: Figures = json.loads(output.splitlines()[-1])
        return figures

    def in_turns(self, runs: dict[str, Callable[[], Figures]]) -> Callable[[str, str], float]:
        """Gives the median of a run's figure."""
        rounds = [{name: run() for name, run in runs.items()} for _ in range(self.rounds)]
        return lambda name, key: statistics.median(figures[name][key] for figures in rounds)

    def bytes_of(self, name: str) -> int:
        return sum(path.stat().st_size for path in written(self.tree, name).iterdir())


def share(ours: float, other: float) -> str:
    return f"{ours / other:.0%} ({ours:,.0f} against {other:,.0f})"


def latency(rig: Rig) -> Iterator[Row]:
    url, local = rig.url("tar"), written(rig.tree, "tar")
    median = rig.in_turns(
        {"far": lambda: rig.train(url), "near": lambda: rig.train(url, delay=0), "local": lambda: rig.train(local)}
    )
    yield "Shards with 50 ms added, against none added", share(median("far", LATER), median("near", LATER))
    yield "The same, against the shards on the disk", share(median("far", LATER), median("local", LATER))


def rivals(rig: Rig) -> Iterator[Row]:
    url = rig.url("tar")
    runs: dict[str, Callable[[], Figures]] = {
        "pinfeed": lambda: rig.train(url),
        "pinfeed with a disk cache": lambda: rig.train(url, "--disk-cache", rig.empty("cache")),
    }
    ours = list(runs)
    for name in RIVALS:
        runs |= {f"`{name}`, {count} workers": functools.partial(rig.rival, name, count) for count in rig.rival_workers}
    median = rig.in_turns(runs)
    fastest = {key: max(median(name, key) for name in runs if name not in ours) for key in (FIRST, LATER)}
    for name in runs:
        rates = [
            f"{median(name, key):,.0f}" + f" ({median(name, key) / best:.2f} times)" * (name in ours)
            for key, best in fastest.items()
        ]
        yield f"{name}: first epoch; later", "; ".join(rates)


def disk_cache(rig: Rig) -> Iterator[Row]:
    url, local, flags = rig.url("tar"), written(rig.tree, "tar"), ("--disk-cache", rig.empty("cache"), "--epochs", 3)
    rig.train(url, *flags)
    rig.proxy.counts.clear()
    median = rig.in_turns({"cached": lambda: rig.train(url, *flags), "local": lambda: rig.train(local, *flags)})
    yield "From the disk cache, against the shards on the disk", share(median("cached", LATER), median("local", LATER))
    yield "GET requests in such a run, its listings included", f"{rig.proxy.counts['GET'] / rig.rounds:.0f}"


def parquet(rig: Rig) -> Iterator[Row]:
    names = {"parquet": "Parquet from `datasets`", "pyarrow": "Parquet by pyarrow's defaults", "mds": "MDS"}
    paths = {name: written(rig.tree, name) for name in names} | {"folder": rig.tree}
    median = rig.in_turns({name: functools.partial(rig.train, path) for name, path in paths.items()})
    for name, what in names.items():
        rates = [share(median(name, key), median("folder", key)) for key in (FIRST, LATER)]
        yield f"{what} on the disk, against the folder: first epoch; later", "; ".join(rates)


def traffic(rig: Rig) -> Iterator[Row]:
    for name in ("tar", "mds", "parquet"):
        export = (rig.pinfeed, "export", rig.url(name), "--shuffle", 0, "--transform", "train", "--batch-size", 64)
        rig.run(*export, "--batches", 1, "--out", rig.empty("out"))
        rig.proxy.counts.clear()
        for rank in range(4):
            rig.run(*export, "--rank", rank, "--world", 4, "--out", rig.empty("out"))
        times = rig.proxy.counts["bytes"] / rig.bytes_of(name)
        yield f"Bytes that 4 ranks fetch to export an epoch of `{name}`", f"{times:.2f} times the data set"


def first_batch(rig: Rig) -> Iterator[Row]:
    def timed() -> Figures:
        out, began = rig.empty("out"), time.perf_counter()
        rig.run(
            rig.pinfeed,
            "export",
            url,
            "--shuffle",
            0,
            "--transform",
            "train",
            "--batch-size",
            64,
            "--batches",
            1,
            "--out",
            out,
        )
        return {"s": time.perf_counter() - began}

    url = rig.url("many")
    unknown = timed()["s"]
    known = rig.in_turns({"known": timed})("known", "s")
    yield "A whole run for one batch of 1,000 shards: members known; unknown", f"{known:.2f} s; {unknown:.2f} s"


def budgets(rig: Rig) -> Iterator[Row]:
    shards = sorted(written(rig.tree, "tar").iterdir())
    rig.server.put({f"bench/tenfold/{copy}-{shard.name}": shard for copy in range(10) for shard in shards})
    for what, url in (("the data", rig.url("tar")), ("10 times the data", "s3://bench/tenfold")):
        rig.run(rig.pinfeed, "export", url, "--batches", 1, "--out", rig.empty("out"))
        cache = rig.empty("cache")
        flags = ("--epochs", 1, "--fetch-budget", "64MiB", "--disk-cache", cache, "--disk-cache-size", "128MiB")
        figures = rig.train(url, *flags, "--index-budget", 0)
        on_disk = sum(path.stat().st_blocks * 512 for path in cache.rglob("*")) / 2**20
        yield (
            f"Peak memory and disk on {what}, with budgets of 64 and 128 MiB",
            f"{figures['peak_rss_mib']:.0f} MiB; {on_disk:.0f} MiB",
        )


def faults(rig: Rig) -> Iterator[Row]:
    def export(data: object) -> tuple[bytes, float]:
        out, began = rig.empty("out"), time.perf_counter()
        rig.run(rig.pinfeed, "export", data, "--shuffle", 0, "--transform", "train", "--batch-size", 64, "--out", out)
        took, digest = time.perf_counter() - began, hashlib.sha256()
        for path in sorted(out.glob("*.npy")):
            digest.update(path.read_bytes())
        return digest.digest(), took

    url, (local, _) = rig.url("tar"), export(written(rig.tree, "tar"))
    export(url)
    rig.proxy.fault_share = 0.05
    batches, took = export(url)
    rig.proxy.fault_share = 0
    yield "With 5% of requests failing", f"{'the same' if batches == local else 'OTHER'} batches, in {took:.0f} s"
    threading.Timer(1, lambda: setattr(rig.proxy, "gone_until", time.monotonic() + 30)).start()
    batches, took = export(url)
    yield "With the server gone for 30 s", f"{'the same' if batches == local else 'OTHER'} batches, in {took:.0f} s"


CHECKS = {
    check.__name__: check for check in (latency, rivals, disk_cache, parquet, traffic, first_batch, budgets, faults)
}
