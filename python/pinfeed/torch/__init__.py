"""`from pinfeed.torch import DataLoader`, in place of PyTorch's."""

from pinfeed.torch._data_loader import DataLoader

__all__ = ["DataLoader"]
