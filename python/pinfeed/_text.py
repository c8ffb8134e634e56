"""Tokenizers, and the documents that they make."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from pinfeed import _native
from pinfeed._datasets import Path
from pinfeed._errors import ArgumentError


class Document(NamedTuple):
    """The tokens of one text or example. The loss leaves out the first `prompt` of them."""

    tokens: ArrayLike
    prompt: int = 0


class Tokenizer:
    """A `tokenizer.json`, from a disk or a URL, which runs on the workers without the GIL. It never truncates or pads.

    `eos` ends each document, and is a token or its id.
    """

    def __init__(self, path: Path, *, eos: int | str | None = None, add_special_tokens: bool = True) -> None:
        self._tokenizer = _native.Tokenizer(path, add_special_tokens)
        self.eos = self._tokenizer.id_of(eos) if isinstance(eos, str) else eos
        """Its id."""
        if self.eos is not None:
            self._tokenizer = self._tokenizer.with_eos(self.eos)
        elif eos is not None:
            raise ArgumentError(f"the tokenizer has no token {eos!r}")

    def __len__(self) -> int:
        """The number of its tokens."""
        return self._tokenizer.vocabulary_size()

    def encode(self, text: str) -> list[int]:
        """What a stream's `tokenize` makes of a text."""
        return self._tokenizer.encode(text)


def texts_of(item: Any) -> tuple[str, str | None]:
    """What is tokenised of an item: a text, and its answer if it has one."""
    if isinstance(item, str):
        return item, None
    if isinstance(item, tuple) and len(item) == 2 and all(isinstance(text, str) for text in item):
        return item[0], item[1]
    raise TypeError(f"`tokenize` takes a string, or a prompt and its answer, and this is {item!r:.60}")


def tokens_of(item: Any) -> tuple[NDArray[np.uint32], int]:
    """What is packed of an item: its tokens, and how many are the prompt."""
    document = item if isinstance(item, Document) else Document(item)
    tokens = np.asarray(document.tokens)
    if tokens.ndim != 1 or (tokens.size and tokens.dtype.kind not in "iu"):
        raise TypeError(f"a document is a list of token ids, and this is {item!r:.60}; is `tokenize` missing?")
    if tokens.size and not 0 <= tokens.min() <= tokens.max() < 1 << 32:
        raise ValueError(f"its token ids are from {tokens.min()} to {tokens.max()}, and must fit 32 unsigned bits")
    return tokens.astype(np.uint32), document.prompt
