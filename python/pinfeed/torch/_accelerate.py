"""Staying pinfeed's loader under Hugging Face Accelerate.

`prepare` makes a new, sharded loader of PyTorch's from the data set, and so does `skip_first_batches`. It has no
hook for another kind. So where that data set is one of our loaders', we put one of ours in the new loader's place.
"""

import functools
import sys
from typing import Any
from weakref import WeakValueDictionary

_loaders: WeakValueDictionary[int, Any] = WeakValueDictionary()


def follow(loader: Any) -> None:
    """Has Accelerate's rebuilt loaders of this one's data set be like it. It does nothing without Accelerate."""
    adapter = getattr(sys.modules.get("accelerate.data_loader"), "DataLoaderAdapter", None)
    if adapter is None:
        return
    _loaders[id(loader.dataset)] = loader
    if not hasattr(adapter.__init__, "keeps_pinfeed"):
        adapter.__init__ = _keeping_pinfeed(adapter.__init__)


def _keeping_pinfeed(init: Any) -> Any:
    @functools.wraps(init)
    def with_pinfeed(adapter: Any, dataset: Any, *args: Any, **kwargs: Any) -> None:
        init(adapter, dataset, *args, **kwargs)
        if (ours := _loaders.get(id(dataset))) is not None:
            adapter.base_dataloader = ours._in_place_of(adapter.base_dataloader)
            adapter.dl_state_dict = adapter.base_dataloader.state_dict()

    vars(with_pinfeed)["keeps_pinfeed"] = True
    return with_pinfeed
