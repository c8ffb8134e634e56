"""What is timed, and for how long."""

from dataclasses import dataclass, field

from .process import Json

PICTURE_BYTES = 224 * 224 * 3
CEILING = "ceiling"

# On the CPU a run has this share of its time, which is often a single step.
SHORTENED = 0.04


@dataclass
class Comparison:
    """One kind of step, timed in one process at its ceiling and with one loader."""

    group: str
    """Its name for `--only`."""
    title: str
    work: str
    loader: str
    seconds: float
    """How long the loader is timed with all cores. The other runs' times follow from it."""
    sweeps: bool = False
    others: dict[str, str] = field(default_factory=dict)
    """More feeds to time, and what the table calls them."""
    ceiling: str = "resident batch"

    def labels(self) -> dict[str, str]:
        return {CEILING: self.ceiling, "loader": self.loader, **self.others}

    def needs(self) -> list[str]:
        return {"pinfeed": [], "DALI": ["torchvision", "DALI"]}.get(self.loader, ["torchvision"])

    def reads_photographs(self) -> bool:
        return self.work in ("resnet50", "small")

    def usual_seconds(self) -> float:
        """The runs with their warm-ups, and the start of the process and its loaders."""
        timed = sum(run["seconds"] for run in self.runs(cores=2, on_gpu=True))
        return float(1.25 * timed + (8 if self.loader == "pinfeed" else 15))

    def runs(self, cores: int, on_gpu: bool) -> list[Json]:
        """The ceiling comes before and after the main run, so that a drift in the GPU's clock shows and cancels."""
        fewer = [2**power for power in range((cores - 1).bit_length())] if self.sweeps else []
        # Only a GPU has copies to time.
        others = [feed for feed in self.others if on_gpu or feed != "copies_alone"]
        runs = [(CEILING, 0, 0.5), ("loader", cores, 1.0), (CEILING, 0, 0.5)]
        runs += [(feed, 0 if feed == "in_turn" else cores, 0.4) for feed in others]
        runs += [("loader", workers, 1.0 / len(fewer)) for workers in reversed(fewer)]
        seconds = self.seconds * (1.0 if on_gpu else SHORTENED)
        return [{"feed": feed, "workers": workers, "seconds": share * seconds} for feed, workers, share in runs]

    def job(self, cores: int, gpu: Json | None) -> Json:
        """What `src/job.rs` and `peers.py` are given."""
        on_gpu = gpu is not None
        job = {"work": self.work, "loader": self.loader, "on_gpu": on_gpu, "batch_size": self.batch_size(gpu)}
        return {**job, "runs": self.runs(cores, on_gpu)}

    def batch_size(self, gpu: Json | None) -> int:
        if self.work != "resnet50":
            return 256 if gpu else 8
        # A picture's activations take under 50 MB in f16, and cuDNN wants room for its trials.
        fitting = [size for size in (256, 128, 64) if gpu and size * 80e6 < gpu["bytes"]]
        return max(fitting, default=32) if gpu else 1


NO_INDEX = {"no_index": "pinfeed, no seek index"}

# The most telling come first, as a slow machine may leave the last too little time.
COMPARISONS = [
    Comparison("tch", "ResNet-50 in tch", "resnet50", "pinfeed", 10, sweeps=True, others=NO_INDEX),
    Comparison(
        "copy",
        "Copy bandwidth",
        "bandwidth",
        "pinfeed",
        3,
        others={"copies_alone": "pinfeed's copies alone"},
        ceiling="bare copy",
    ),
    Comparison(
        "copy",
        "Overlap of copy and compute",
        "overlap",
        "pinfeed",
        2,
        others={"in_turn": "bare copy, then compute"},
        ceiling="compute alone",
    ),
    Comparison("tch", "Small network in tch", "small", "pinfeed", 4, sweeps=True, others=NO_INDEX),
    Comparison(
        "resident",
        "Resident CIFAR-10",
        "resident",
        "pinfeed",
        2,
        sweeps=True,
        others={"not_resident": "pinfeed, not resident"},
        ceiling="torch indexing",
    ),
    Comparison("dataloader", "ResNet-50 in PyTorch, with DataLoader", "resnet50", "DataLoader", 5),
    Comparison("dataloader", "Small network in PyTorch, with DataLoader", "small", "DataLoader", 4, sweeps=True),
    Comparison("python", "ResNet-50 in PyTorch, with pinfeed", "resnet50", "pinfeed.torch", 5),
    Comparison("python", "Small network in PyTorch, with pinfeed", "small", "pinfeed.torch", 2, sweeps=True),
    Comparison("dali", "ResNet-50 in PyTorch, with DALI", "resnet50", "DALI", 4),
    Comparison("dali", "Small network in PyTorch, with DALI", "small", "DALI", 2, sweeps=True),
]
