"""Uses pinfeed from outside the checkout, as its users and docs.rs will. `make install-test` runs it."""

import argparse
import json
import os
import shutil
import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
CHECKOUT = HERE.parent.parent
MAX_PACKAGE_BYTES = 500_000
FRAMEWORKS = {
    "candle": 'candle-core = "0.11"\ncandle-nn = "0.11"',
    "burn": 'burn = { version = "0.22", default-features = false, features = ["flex", "std", "train"] }\n'
    'tempfile = "3"',
}

Package = dict[str, Any]
Word = str | Path


@dataclass
class Tch:
    """A version of tch, and the libtorch that it needs."""

    version: str
    libtorch: str


def run(*command: Word, folder: Path, **variables: str) -> None:
    if subprocess.run(command, cwd=folder, env=os.environ | variables, check=False).returncode != 0:
        raise SystemExit(f"`{' '.join(map(str, command))}` failed in {folder}")


def output(*command: Word, folder: Path) -> str:
    return subprocess.check_output(command, cwd=folder, text=True).strip()


def step(title: str) -> None:
    print(f"\n== {title}", flush=True)


def published_packages() -> list[Package]:
    metadata = json.loads(output("cargo", "metadata", "--no-deps", "--format-version=1", folder=CHECKOUT))
    return [package for package in metadata["packages"] if package["publish"] != []]


def unpack(packages: list[Package], folder: Path) -> None:
    """Unpacks each package into `folder`, below which they then stand in for those on crates.io."""
    step("cargo package")
    selection = [f"--package={package['name']}" for package in packages]
    # The later steps build every package, so cargo need not.
    flags = ["--quiet", "--no-verify", "--allow-dirty", f"--target-dir={folder}"]
    run("cargo", "package", *flags, *selection, folder=CHECKOUT)
    patches = ["[patch.crates-io]"]
    for package in packages:
        name = package["name"]
        archive = folder / "package" / f"{name}-{package['version']}.crate"
        (folder / name).mkdir()
        # Archives carry a fixed time, with which cargo would take an earlier run's build for this one's.
        run("tar", "--extract", "--touch", "--strip-components=1", "--file", archive, folder=folder / name)
        check_package(package, folder / name, archive.stat().st_size)
        patches.append(f'{name} = {{ path = "{name}" }}')
    (folder / ".cargo").mkdir()
    (folder / ".cargo/config.toml").write_text("\n".join(patches))


def check_package(package: Package, unpacked: Path, size: int) -> None:
    missing = [key for key in ("description", "license", "keywords", "categories", "rust_version") if not package[key]]
    for name in ("LICENSE-APACHE", "LICENSE-MIT", "README.md"):
        if not (unpacked / name).is_file() or (unpacked / name).read_bytes() != (CHECKOUT / name).read_bytes():
            missing.append(name)
    if missing:
        raise SystemExit(f"the package {package['name']} lacks {', '.join(missing)}")
    if size > MAX_PACKAGE_BYTES:
        raise SystemExit(f"the package {package['name']} has {size} bytes, and the limit is {MAX_PACKAGE_BYTES}")
    print(f"{package['name']}: {size} bytes")


def train(project: Path, source: str, features: list[str], tch: Tch) -> None:
    """Makes a project that depends on pinfeed from `source`, with no lock file, and runs it."""
    step(f"a new project with tch {tch.version} and pinfeed from {source}")
    run("cargo", "new", "--quiet", "--vcs=none", project, folder=project.parent)
    shutil.copyfile(HERE / "main.rs", project / "src/main.rs")
    with (project / "Cargo.toml").open("a") as manifest:
        print(f"pinfeed = {{ {source}, features = {json.dumps(features)} }}", file=manifest)
        print(f'ndarray = "0.17"\ntch = "{tch.version}"', file=manifest)
    run("cargo", "run", folder=project, LIBTORCH=tch.libtorch, LD_LIBRARY_PATH=f"{tch.libtorch}/lib")


def train_framework(project: Path, git: str, framework: str, dependencies: str) -> None:
    """Makes a project of a framework's example, with no lock file and no libtorch, and has it learn two colours."""
    step(f"a new project with {framework}")
    run("cargo", "new", "--quiet", "--vcs=none", project, folder=project.parent)
    shutil.copyfile(CHECKOUT / f"frameworks/{framework}/examples/{framework}_cifar10.rs", project / "src/main.rs")
    with (project / "Cargo.toml").open("a") as manifest:
        print(f'pinfeed = {{ {git} }}\npinfeed-{framework} = {{ {git} }}\nanyhow = "1"\n{dependencies}', file=manifest)
    for split in ("train", "test"):
        for name, colour in {"red": b"\xc8\x28\x28", "blue": b"\x28\x28\xc8"}.items():
            (project / split / name).mkdir(parents=True)
            (project / split / name / "plain.ppm").write_bytes(b"P6 32 32 255\n" + colour * 32 * 32)
    verdict = output("cargo", "run", "--", ".", "16", folder=project).splitlines()[-1]
    if verdict != "accuracy 100.00%":
        raise SystemExit(f"the example for {framework} ended with {verdict!r}")


def install_program(folder: Path) -> None:
    step("cargo install")
    run("cargo", "install", "--debug", "--path=pinfeed-cli", "--root=.", folder=folder)
    (folder / "pictures/grey").mkdir(parents=True)
    (folder / "pictures/grey/ramp.pgm").write_bytes(b"P5 16 16 255\n" + bytes(range(256)))
    bench = ("bench", "--workload=train", "--data=pictures", "--batch-size=1", "--epochs=3", "--json")
    samples = json.loads(output(folder / "bin/pinfeed", *bench, folder=folder))["samples"]
    if samples != 3:
        raise SystemExit(f"the installed program loaded {samples} samples, not 3")


def document(packages: list[Package], folder: Path) -> None:
    """Builds each library's docs with its docs.rs settings, and with no libtorch."""
    # docs.rs has a nightly rustdoc. Given to cargo itself, this variable would have it build everything again.
    rustdoc = folder / "nightly-rustdoc"
    rustdoc.write_text('#!/bin/sh\nRUSTC_BOOTSTRAP=1 exec rustdoc "$@"\n')
    rustdoc.chmod(0o755)
    variables = {"RUSTDOC": str(rustdoc), "RUSTDOCFLAGS": "--cfg docsrs -D warnings"}
    for package in packages:
        if any(target["doc"] for target in package["targets"]):
            step(f"the docs of {package['name']}")
            settings = (package["metadata"] or {}).get("docs", {}).get("rs", {})
            flags = [f"--features={feature}" for feature in settings.get("features", [])]
            flags += ["--all-features"] if settings.get("all-features") else []
            run("cargo", "doc", "--quiet", "--no-deps", *flags, folder=folder / package["name"], **variables)
    page = Path(os.environ["CARGO_TARGET_DIR"]) / "doc/pinfeed/struct.Tch.html"
    if "crate feature <code>tch</code>" not in page.read_text():
        raise SystemExit(f"{page} does not say which feature `Tch` needs")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target-dir", type=Path, required=True, help="shared by all steps, and kept")
    for option in ("--oldest", "--newest"):
        parser.add_argument(option, nargs=2, metavar=("TCH", "LIBTORCH"), required=True)
    arguments = parser.parse_args()

    os.environ.update(CARGO_TARGET_DIR=str(arguments.target_dir.resolve()), CARGO_PROFILE_DEV_DEBUG="false")
    os.environ.update(CARGO_INCREMENTAL="0")
    for variable in ("LIBTORCH", "LD_LIBRARY_PATH"):
        os.environ.pop(variable, None)
    packages = published_packages()
    facade = next(package for package in packages if package["name"] == "pinfeed")
    with tempfile.TemporaryDirectory(prefix="pinfeed-install-") as temporary:
        registry = Path(temporary) / "registry"
        unpack(packages, registry)
        version = f'version = "{facade["version"]}"'
        train(registry / "from-packages", version, list(facade["features"]), Tch(*arguments.oldest))
        # This step sees only what is committed.
        git = f'git = "{CHECKOUT.as_uri()}", rev = "{output("git", "rev-parse", "HEAD", folder=CHECKOUT)}"'
        train(Path(temporary) / "from-git", git, ["tch", "ndarray-0_17"], Tch(*arguments.newest))
        for framework, dependencies in FRAMEWORKS.items():
            train_framework(Path(temporary) / f"with-{framework}", git, framework, dependencies)
        install_program(registry)
        document(packages, registry)
    step("passed")


if __name__ == "__main__":
    main()
