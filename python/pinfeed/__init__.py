"""A fast, reproducible data loader. For PyTorch's `DataLoader`, see `pinfeed.torch`."""

from pinfeed._accelerated import accelerate
from pinfeed._datasets import Dataset, cifar, from_array, image_files, image_folder, tokens
from pinfeed._detection import Coco, mask_folder
from pinfeed._errors import ArgumentError, Error, FallbackWarning
from pinfeed._image import Image, rng
from pinfeed._loader import Launch, Loader
from pinfeed._native import VERSION, Lazy, Mask, MaskStack, Mel, Objects, Raster, Sound, Targets
from pinfeed._numbers import Moments, NumberTable, moments
from pinfeed._open import open
from pinfeed._order import Order
from pinfeed._replay import Replay, ReplayBatch, ReplayLoader
from pinfeed._report import Report
from pinfeed._sounds import sound_files, sound_folder, sound_manifest, sound_shards, sound_table
from pinfeed._split import Split
from pinfeed._stream import Stream, mix, read_rows, read_shards, read_text
from pinfeed._stream_loader import PackedBatch, StreamLoader
from pinfeed._table import Table, set_fetching
from pinfeed._text import Document, Tokenizer
from pinfeed._transform import CIFAR10, CIFAR100, IMAGENET, MNIST, Transform
from pinfeed._varying import Padded, PaddedBatch, Ragged, RaggedBatch

__version__: str = VERSION

__all__ = [
    "CIFAR10",
    "CIFAR100",
    "IMAGENET",
    "MNIST",
    "ArgumentError",
    "Coco",
    "Dataset",
    "Document",
    "Error",
    "FallbackWarning",
    "Image",
    "Launch",
    "Lazy",
    "Loader",
    "Mask",
    "MaskStack",
    "Mel",
    "Moments",
    "NumberTable",
    "Objects",
    "Order",
    "PackedBatch",
    "Padded",
    "PaddedBatch",
    "Ragged",
    "RaggedBatch",
    "Raster",
    "Replay",
    "ReplayBatch",
    "ReplayLoader",
    "Report",
    "Sound",
    "Split",
    "Stream",
    "StreamLoader",
    "Table",
    "Targets",
    "Tokenizer",
    "Transform",
    "accelerate",
    "cifar",
    "from_array",
    "image_files",
    "image_folder",
    "mask_folder",
    "mix",
    "moments",
    "open",
    "read_rows",
    "read_shards",
    "read_text",
    "rng",
    "set_fetching",
    "sound_files",
    "sound_folder",
    "sound_manifest",
    "sound_shards",
    "sound_table",
    "tokens",
]
