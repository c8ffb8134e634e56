"""Pillow's reading of a file. The workers call this for the few that pinfeed refuses or reads otherwise."""

import io
from pathlib import Path


def decode(file: str | bytes) -> tuple[bytes, int, int] | None:
    """The RGB, height and width of a path or a file's content, or None without Pillow."""
    try:
        from PIL import Image
    except ImportError:
        return None
    with io.BytesIO(file) if isinstance(file, bytes) else Path(file).open("rb") as opened:
        image = Image.open(opened).convert("RGB")
    return image.tobytes(), image.height, image.width
