"""Pillow's reading of a file. The workers call this for the few that pinfeed refuses or reads otherwise."""

import io
from pathlib import Path

_START_OF_SCAN = b"\xff\xda"
_MAX_SCANS = 256


def decode(file: str | bytes) -> tuple[bytes, int, int] | None:
    """The RGB, height and width of a path or a file's content, or None without Pillow."""
    try:
        from PIL import Image
    except ImportError:
        return None
    with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as opened:
        header = Image.open(opened)
        # Pillow has no such limit, and passes over the whole picture for each scan.
        if header.info.get("progressive") and opened.read().count(_START_OF_SCAN) >= _MAX_SCANS:
            raise OSError(f"the JPEG has more than {_MAX_SCANS} scans")
        image = header.convert("RGB")
    return image.tobytes(), image.height, image.width
