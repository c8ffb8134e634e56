"""Write a class-folder tree as one WebDataset shard, and print what `tarfile` reads back from it.

Usage: tarfile_shard.py TREE SHARD.tar

The lines are those of the `shard_values` benchmark: each member's name, size and CRC-32.
"""

import io
import sys
import tarfile
import zlib
from pathlib import Path


def write_shard(tree: Path, shard: Path) -> None:
    classes = sorted(folder for folder in tree.iterdir() if folder.is_dir())
    with tarfile.open(shard, "w") as archive:
        for label, folder in enumerate(classes):
            for number, picture in enumerate(sorted(folder.iterdir())):
                members = {picture.suffix.lower(): picture.read_bytes(), ".cls": b"%d" % label}
                for extension, data in members.items():
                    member = tarfile.TarInfo(f"{folder.name}/{number:06}{extension}")
                    member.size = len(data)
                    archive.addfile(member, io.BytesIO(data))


def print_members(shard: Path) -> None:
    with tarfile.open(shard) as archive:
        for member in archive:
            if content := archive.extractfile(member):
                print(member.name, member.size, zlib.crc32(content.read()))


if __name__ == "__main__":
    if len(sys.argv) != 3:
        raise SystemExit(__doc__)
    write_shard(Path(sys.argv[1]), Path(sys.argv[2]))
    print_members(Path(sys.argv[2]))
