"""The peers by name, and the command line."""

import argparse
import json
from pathlib import Path

from . import __doc__ as description
from . import with_dali, with_either, with_ffcv, with_numpy, with_torch, with_turbo
from .job import ARRAYS, BATCH_SIZES, PHOTOGRAPHS, Job
from .measure import Peer, measure

PEERS = {
    "torch-v2": Peer(with_torch.loader, with_torch.v2_sample, (*PHOTOGRAPHS, "recipe")),
    "torch-batched": Peer(with_torch.batched_loader, with_numpy.vectorised_batch, ARRAYS),
    "numpy": Peer(with_numpy.loop, with_numpy.vectorised_batch, ARRAYS),
    "dali": Peer(with_dali.loader, lambda _: None, PHOTOGRAPHS, ("nvidia.dali",)),
    "ffcv-jpg": Peer(with_ffcv.loader, lambda job: with_ffcv.pack(job, "jpg"), PHOTOGRAPHS, ("ffcv",)),
    "ffcv-raw": Peer(with_ffcv.loader, lambda job: with_ffcv.pack(job, "raw"), PHOTOGRAPHS, ("ffcv",)),
    "turboloader": Peer(with_turbo.loader, with_turbo.pack, ("train",), ("turboloader",)),
    **with_either.PEERS,
}


def main() -> None:
    parser = argparse.ArgumentParser("peers", description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--peer", required=True, choices=PEERS)
    parser.add_argument("--workload", required=True, choices=BATCH_SIZES)
    parser.add_argument("--data", required=True, type=Path)
    parser.add_argument("--workers", type=int, default=2, help="processes or threads, as the peer has them")
    parser.add_argument("--batch-size", type=int, help="default: 256 for cifar, otherwise 64")
    parser.add_argument("--epochs", type=int, default=2, help="timed epochs after the warm-up")
    parser.add_argument("--cache", type=Path, help="where packed files go (default: beside --data)")
    args = parser.parse_args()

    peer = PEERS[args.peer]
    if args.workload not in peer.workloads:
        parser.error(f"{args.peer} runs only: {', '.join(peer.workloads)}")
    batch_size = args.batch_size or BATCH_SIZES[args.workload]
    job = Job(args.workload, args.data, args.workers, batch_size, args.cache or args.data.parent)
    if job.steps < 1 or args.epochs < 1:
        parser.error("need at least one whole batch and one epoch")
    settings = {name: getattr(args, name) for name in ("peer", "workload", "workers", "epochs")}
    settings |= {"batch_size": batch_size, "epoch_size": job.size}
    print(json.dumps(settings | measure(peer, job, args.epochs)), flush=True)


if __name__ == "__main__":
    main()
