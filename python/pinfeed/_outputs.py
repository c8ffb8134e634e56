"""The libraries whose tensors a batch can arrive as. Each is imported only when it is asked for."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from pinfeed._errors import ArgumentError

Column: TypeAlias = tuple[Any, str, list[int], bool]
"""Bytes or a GPU's tensor, the type, the shape, and whether these are pictures with their channels last."""

TYPES = {"bool": "bool", "bf16": "bfloat16"} | {
    f"{kind[0]}{bits}": f"{kind}{bits}" for kind in ("uint", "int", "float") for bits in (8, 16, 32, 64)
}


class Output:
    narrows = False
    """Whether integers of 64 bits are to arrive in 32."""
    cuda: Cuda | None = None

    def tensor(self, column: Column) -> Any:
        raise NotImplementedError

    def stack(self, values: Sequence[Any]) -> Any:
        """The batch of a leaf that the workers do not stack, such as a number or a string."""
        raise NotImplementedError


class NumpyOutput(Output):
    def tensor(self, column: Column) -> NDArray[Any]:
        values, dtype, shape, _ = column
        array: NDArray[Any] = values.view(_bfloat16() if dtype == "bf16" else TYPES[dtype])
        return array.reshape(shape)

    def stack(self, values: Sequence[Any]) -> Any:
        return np.array(values) if isinstance(values[0], (int, float, np.number, np.bool_)) else values


class JaxOutput(NumpyOutput):
    def __init__(self, device: Any) -> None:
        import jax

        self.jax, self.device, self.narrows = jax, device, not jax.config.jax_enable_x64

    def tensor(self, column: Column) -> Any:
        return self.jax.device_put(super().tensor(column), self.device)

    def stack(self, values: Sequence[Any]) -> Any:
        stacked = super().stack(values)
        if not isinstance(stacked, np.ndarray):
            return stacked
        # JAX would wrap an integer that is too large, where NumPy raises.
        return self.jax.device_put(
            np.array(stacked.tolist(), self.jax.dtypes.canonicalize_dtype(stacked.dtype)), self.device
        )


class TorchOutput(Output):
    def __init__(self, device: Any = None) -> None:
        import torch

        self.torch, self.device = torch, torch.device("cpu" if device is None else device)
        self.cuda = Cuda(self.device) if self.device.type == "cuda" else None
        self.moves = self.device.type != "cpu"

    def tensor(self, column: Column) -> Any:
        values, dtype, shape, is_channels_last = column
        if not self.cuda:
            values = self.torch.from_numpy(np.ndarray(shape, "int16" if dtype == "bf16" else TYPES[dtype], values))
            values = self.placed(values.view(self.torch.bfloat16) if dtype == "bf16" else values)
        return values.movedim(-1, -3) if is_channels_last else values

    def only_row(self, column: Column) -> Any:
        """Of a batch of one."""
        values, dtype, shape, is_channels_last = column
        return self.tensor((values[0] if self.cuda else values, dtype, shape[1:], is_channels_last))

    def stack(self, values: Sequence[Any]) -> Any:
        return self.placed(self.torch.utils.data.default_collate(values))

    def placed(self, value: Any) -> Any:
        """On the device, for what does not go through the ring."""
        if not (self.moves and hasattr(value, "to")):
            return value
        return (
            value.to(self.device, non_blocking=bool(self.cuda))
            if self.torch.is_tensor(value)
            else value.to(self.device)
        )


class Cuda:
    """All that the ring needs of torch. It calls this on the loop's thread."""

    def __init__(self, device: Any) -> None:
        import torch

        if not torch.cuda.is_available():
            raise ArgumentError(f"the device is {device}, and this torch sees no GPU")
        self.torch, self.ordinal = torch, torch.cuda.current_device() if device.index is None else device.index

    def empty(self, dtype: str, shape: list[int]) -> tuple[Any, int, int]:
        tensor = self.torch.empty(shape, dtype=getattr(self.torch, TYPES[dtype]), device=f"cuda:{self.ordinal}")
        # Under a mode that fakes tensors, or puts them elsewhere, the address would not be ours to write.
        if type(tensor) is not self.torch.Tensor or not tensor.is_cuda:
            raise TypeError(f"torch.empty gave a {type(tensor).__name__} on {tensor.device}")
        return tensor, tensor.data_ptr(), tensor.untyped_storage().nbytes()

    def current_stream(self) -> int:
        return int(self.torch.cuda.current_stream(self.ordinal).cuda_stream)


def output_named(name: str, device: Any) -> Output:
    if name == "numpy" and device is not None:
        raise ArgumentError('NumPy has no devices; with `device`, give output="torch" or "jax"')
    if name not in ("numpy", "torch", "jax"):
        raise ArgumentError(f'`output` is "numpy", "torch" or "jax", not {name!r}')
    return NumpyOutput() if name == "numpy" else TorchOutput(device) if name == "torch" else JaxOutput(device)


def as_numpy(column: Column, dtype: Any) -> NDArray[Any]:
    """For the native module."""
    return np.asarray(NumpyOutput().tensor(column), dtype)


def _bfloat16() -> Any:
    try:
        import ml_dtypes
    except ImportError:
        raise ArgumentError("NumPy has bfloat16 only with the package ml_dtypes") from None
    return ml_dtypes.bfloat16
