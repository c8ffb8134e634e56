"""The same photographs in each loader's format, written by that format's own library."""

import io
import shutil
import tarfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from peers.job import Job

SHARDS = 8
MANY_SHARDS = 1000

Pictures = list[tuple[str, int]]


def _parts(pictures: Pictures, count: int) -> Iterator[tuple[int, Pictures]]:
    return enumerate(pictures[len(pictures) * n // count : len(pictures) * (n + 1) // count] for n in range(count))


def _tars(pictures: Pictures, out: Path, count: int) -> None:
    for number, part in _parts(pictures, count):
        with tarfile.open(out / f"train-{number:04}.tar", "w") as shard:
            for place, (path, label) in enumerate(part):
                for ending, content in (("jpg", Path(path).read_bytes()), ("cls", str(label).encode())):
                    member = tarfile.TarInfo(f"{number:04}{place:05}.{ending}")
                    member.size = len(content)
                    shard.addfile(member, io.BytesIO(content))


def _columns(pictures: Pictures) -> dict[str, list[Any]]:
    images = [{"bytes": Path(path).read_bytes(), "path": Path(path).name} for path, _ in pictures]
    return {"image": images, "label": [label for _, label in pictures]}


def _by_datasets(pictures: Pictures, out: Path) -> None:
    import datasets

    features = datasets.Features({"image": datasets.Image(), "label": datasets.Value("int64")})
    for number, part in _parts(pictures, SHARDS):
        name = f"train-{number:05}-of-{SHARDS:05}.parquet"
        datasets.Dataset.from_dict(_columns(part), features).to_parquet(out / name)


def _by_pyarrow(pictures: Pictures, out: Path) -> None:
    import pyarrow.parquet

    pyarrow.parquet.write_table(pyarrow.table(_columns(pictures)), out / "train.parquet")


def _shard_bytes(pictures: Pictures) -> int:
    return sum(Path(path).stat().st_size for path, _ in pictures) // SHARDS + (1 << 20)


def _mds(pictures: Pictures, out: Path) -> None:
    import streaming

    columns = {"image": "bytes", "label": "int"}
    with streaming.MDSWriter(out=str(out), columns=columns, size_limit=_shard_bytes(pictures)) as writer:
        for path, label in pictures:
            writer.write({"image": Path(path).read_bytes(), "label": label})


def _litdata(pictures: Pictures, out: Path) -> None:
    from litdata.streaming.cache import Cache

    cache = Cache(str(out), chunk_bytes=_shard_bytes(pictures))
    for index, (path, label) in enumerate(pictures):
        cache[index] = {"image": Path(path).read_bytes(), "label": label}
    cache.done()
    cache.merge()


WRITERS: dict[str, Callable[[Pictures, Path], None]] = {
    "tar": lambda pictures, out: _tars(pictures, out, SHARDS),
    "many": lambda pictures, out: _tars(pictures, out, MANY_SHARDS),
    "parquet": _by_datasets,
    "pyarrow": _by_pyarrow,
    "mds": _mds,
    "litdata": _litdata,
}


def written(tree: Path, name: str) -> Path:
    """The folder of that format, beside the class folders in `tree`."""
    out = tree.with_name(f"{tree.name}-{name}")
    if not out.exists():
        job, draft = Job("train", tree, 0, 1, tree.parent), out.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        WRITERS[name](list(zip(job.paths, job.labels, strict=True)), draft)
        draft.rename(out)
    return out
