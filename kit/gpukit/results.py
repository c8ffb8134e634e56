"""The two files that the kit leaves. Each is replaced in one step, so a kill at any moment leaves it whole."""

import json
import os
import tarfile
from pathlib import Path

from .process import Failure, Json

NAME = "gpu-kit.json"


class ResultFiles:
    def __init__(self, out: str, logs: Path) -> None:
        """`out` names the JSON file, or its folder. What an earlier run left there must not pass for this one's."""
        path = Path(out).expanduser()
        self.json = path / NAME if out.endswith(os.sep) or path.is_dir() else path
        self.archive = self.json.with_name(f"{self.json.stem}-logs.tar.gz")
        self.logs = logs
        if self.json.exists() and not self.json.is_file():
            raise Failure(f"--out {out} is not a plain file or a folder")
        self.json.parent.mkdir(parents=True, exist_ok=True)
        self.save({"on_gpu": False, "finished": False, "passed": False, "parts": []})

    def save(self, results: Json) -> None:
        # The logs first, so that the results never name one that is not there.
        self.save_logs()
        draft = draft_of(self.json)
        draft.write_text(json.dumps(results, indent=1) + "\n")
        draft.replace(self.json.resolve())

    def save_logs(self) -> None:
        draft = draft_of(self.archive)
        with tarfile.open(draft, "w:gz", compresslevel=6) as archive:
            archive.add(self.logs, f"{self.json.stem}-logs")
        draft.replace(self.archive.resolve())


def draft_of(path: Path) -> Path:
    return Path(f"{path.resolve()}.partial")
