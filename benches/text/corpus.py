"""Real text, repeated to any size."""

import gzip
import json
from pathlib import Path

import pyarrow
from pyarrow import parquet


class Corpus:
    """Each file is a document."""

    def __init__(self, folder: Path, scratch: Path) -> None:
        paths = sorted(
            path for path in folder.rglob("*") if {".txt", ".rst", ".pod"} & set(path.suffixes) and path.is_file()
        )
        stored = (gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes() for path in paths)
        self.scratch, self.texts = scratch, [text.decode(errors="replace") for text in stored]
        if not self.texts:
            raise SystemExit(f"{folder} has no text files")
        self.lines = "".join(json.dumps({"text": text}, ensure_ascii=False) + "\n" for text in self.texts).encode()

    def copies_in(self, size: float) -> int:
        return max(1, round(size / len(self.lines)))

    def json_lines(self, size: float, files: int = 1) -> Path:
        """A folder of about `size` bytes."""
        folder = self.scratch / f"{size:.0f}-in-{files}"
        if not folder.exists():
            folder.mkdir()
            for number in range(files):
                with (folder / f"{number:03}.jsonl").open("wb") as file:
                    file.writelines([self.lines] * self.copies_in(size / files))
        return folder

    def parquet(self, size: float) -> Path:
        """One file with about `size` bytes of text, in Snappy, and in row groups of 1,000 as `datasets` writes them."""
        path, table = self.scratch / f"{size:.0f}.parquet", pyarrow.table({"text": self.texts})
        with parquet.ParquetWriter(path, table.schema) as writer:
            for _ in range(self.copies_in(size)):
                writer.write_table(table, row_group_size=1000)
        return path
