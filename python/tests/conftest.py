import signal

import numpy as np
import pytest
from PIL import Image as Pillow

# A shell starts a job in the background with Ctrl-C ignored, and the tests that send it would wait for ever.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(scope="session")
def folder(tmp_path_factory):
    """24 smooth pictures of different sizes in 3 classes, as JPEG and PNG."""
    root, rng = tmp_path_factory.mktemp("pictures"), np.random.default_rng(0)
    for number in range(24):
        (root / f"class {number // 8}").mkdir(exist_ok=True)
        coarse = Pillow.fromarray(rng.integers(256, size=(9, 9, 3), dtype=np.uint8))
        picture = coarse.resize((50 + 3 * number, 110 - 2 * number), Pillow.Resampling.BICUBIC)
        picture.save(root / f"class {number // 8}" / f"{number:02}.{'png' if number % 5 == 0 else 'jpg'}")
    return root
