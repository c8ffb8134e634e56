"""Prints what torch can use here: the GPU, and the packages that the other loaders need."""

import importlib
import json
import platform

PACKAGES = {"torch": "torch", "torchvision": "torchvision", "DALI": "nvidia.dali"}


def main() -> None:
    import torch

    versions, absent = {"Python": platform.python_version()}, {}
    for name, module in PACKAGES.items():
        try:
            versions[name] = importlib.import_module(module).__version__
        except Exception as error:  # a torchvision for another torch raises a RuntimeError
            absent[name] = str(error)
    gpu = None
    if torch.cuda.is_available():
        properties = torch.cuda.get_device_properties(0)
        gpu = {"name": properties.name, "bytes": properties.total_memory}
    print(json.dumps({"gpu": gpu, "versions": versions, "absent": absent}))


if __name__ == "__main__":
    main()
