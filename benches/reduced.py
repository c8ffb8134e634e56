"""Compare `--reduced-decode` with the exact path on large photographs: in levels, and in a ResNet-18's answers."""

import argparse
import subprocess
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
import torch
from safetensors.torch import load_file
from torchvision import models, transforms

NORMALISE = transforms.Normalize((0.485, 0.456, 0.406), (0.229, 0.224, 0.225))


def exported(pinfeed: Path, folder: Path, *options: str) -> Any:
    with tempfile.TemporaryDirectory() as out:
        command: list[str | Path] = [pinfeed, "export", folder, "--flat", "--batch-size=8", "--out", out, *options]
        subprocess.run(command, stdout=subprocess.DEVNULL, check=True)
        return torch.from_numpy(np.concatenate([np.load(path) for path in sorted(Path(out).glob("*.image.npy"))]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("weights", type=Path, help="a ResNet-18, as safetensors")
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pinfeed", type=Path, default=Path(__file__).parent.parent / "target/release/pinfeed")
    arguments = parser.parse_args()
    model = models.resnet18().eval().requires_grad_(False)
    model.load_state_dict(load_file(arguments.weights))

    for transform in ("eval", "train"):
        exact, reduced = (
            exported(arguments.pinfeed, arguments.folder.resolve(), f"--transform={transform}", *flag)
            for flag in ([], ["--reduced-decode"])
        )
        answers = [
            torch.cat([model(NORMALISE(batch / 255)).argmax(1) for batch in images.split(16)])
            for images in (exact, reduced)
        ]
        levels, agreeing = (exact.short() - reduced).abs(), int((answers[0] == answers[1]).sum())
        difference = f"mean difference {levels.float().mean():.3f}, largest {levels.max()}"
        print(f"{transform}: {difference}; {agreeing} of {len(exact)} answers agree")


if __name__ == "__main__":
    main()
