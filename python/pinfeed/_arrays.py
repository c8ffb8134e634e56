"""Arrays and tensors, as the workers take them."""

import sys
from typing import Any

import numpy as np
from numpy.typing import NDArray

# The native module takes two bytes of `void` for a bfloat16.
_TYPES = frozenset(map(np.dtype, ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8"]))


def as_array(value: Any) -> NDArray[Any] | None:
    """An array or a CPU tensor as the workers take it, or None if they do not."""
    if isinstance(value, np.ndarray):
        return np.asarray(value, order="C") if value.dtype in _TYPES or value.dtype.name == "bfloat16" else None
    torch = sys.modules.get("torch")
    if torch is None or type(value) is not torch.Tensor or value.requires_grad:
        return None
    try:
        if value.dtype is torch.bfloat16:
            return np.asarray(value.view(torch.int16).numpy(), order="C").view("V2")
        return as_array(value.numpy())
    except (TypeError, RuntimeError):
        # It is sparse, on a GPU, or of a type that NumPy lacks.
        return None
