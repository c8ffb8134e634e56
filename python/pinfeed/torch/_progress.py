"""A DataLoader's seed, its epochs, and the state that it resumes from."""

import contextlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import torch
from torch.utils import data

from pinfeed._errors import ArgumentError

VERSION = 1
MOST_DRAWS_KEPT = 64


@dataclass
class Epoch:
    seed: int | None
    """None on PyTorch's workers, which have their own."""
    number: int
    batches: int = 0
    """Those that have been delivered."""
    length: int | None = None
    generators: tuple[str, ...] = ()
    """The states that the samplers' generators had as it began, and then that of torch's own."""
    is_resumed: bool = False
    is_chosen: bool = False
    """Whether its number is from `set_epoch`."""


class Progress:
    """The seed comes from torch's generator at the first batch, and again once the user has seeded that anew."""

    def __init__(self) -> None:
        self._current = Epoch(None, 0)
        self._chosen: int | None = None
        self.resumed: Epoch | None = None
        self._torchs_seed: int | None = None
        self._drawn: dict[int, tuple[int, int]] = {}

    def set_epoch(self, number: int) -> None:
        self._chosen = number
        if self.resumed and self.resumed.number != number:
            self.resumed = Epoch(
                self.resumed.seed, number, generators=() if self.resumed.batches else self.resumed.generators
            )

    @contextlib.contextmanager
    def beginning(self, loader: Any) -> Iterator[Epoch]:
        """The next epoch. In here, the generators are as they were when a resumed one first began."""
        resumed, self.resumed, own = self.resumed, None, _generators(loader)
        with torch.random.fork_rng(devices=[], enabled=bool(resumed and resumed.batches)):
            for generator, state in zip(
                [*own, torch.default_generator], resumed.generators if resumed else (), strict=False
            ):
                generator.set_state(torch.frombuffer(bytearray.fromhex(state), dtype=torch.uint8))
            epoch = resumed or Epoch(self._current.seed, self._upcoming())
            epoch.generators = _states([*own, torch.default_generator])
            if not isinstance(loader.dataset, data.IterableDataset):
                with contextlib.suppress(TypeError, NotImplementedError):
                    epoch.length = len(loader)
            epoch.is_resumed, epoch.is_chosen = resumed is not None, self._chosen is not None
            self._current, self._chosen = epoch, None
            yield epoch
        if resumed:
            # The first run's seed was in force in there, and its going is not the user's seeding anew.
            self._torchs_seed = (loader.generator or torch.default_generator).initial_seed()

    def draw_seed(self, loader: Any, for_sampler: bool) -> int:
        """Draws as PyTorch would: once for its workers, and once more for a sampler with no generator of its own."""
        epoch, generator = self._current, loader.generator or torch.default_generator
        draws = [generator, torch.default_generator][: 1 + for_sampler]
        *_, draw = (
            int(torch.empty((), dtype=torch.int64, device=each.device).random_(generator=each)) for each in draws
        )
        if epoch.seed is None or not epoch.is_resumed:
            if draw in self._drawn:
                # The generator has been put back, and PyTorch would repeat that epoch.
                epoch.seed, epoch.number = (
                    self._drawn[draw][0],
                    epoch.number if epoch.is_chosen else self._drawn[draw][1],
                )
            elif epoch.seed is None or generator.initial_seed() != self._torchs_seed:
                # As for a new loader, so that the same seed gives the same batches whatever came before.
                epoch.seed, epoch.number = draw, epoch.number if epoch.is_chosen or epoch.is_resumed else 0
        self._torchs_seed = generator.initial_seed()
        if not epoch.is_resumed:
            # A resumed run that is seeded as the first one was will make that one's first draw again.
            self._drawn = dict(list(self._drawn.items())[-MOST_DRAWS_KEPT:]) | {draw: (epoch.seed, epoch.number)}
        return epoch.seed

    def _upcoming(self) -> int:
        return self._current.number + bool(self._current.batches) if self._chosen is None else self._chosen

    def state_dict(self, loader: Any) -> dict[str, Any]:
        epoch = self.resumed or self._current
        if not self.resumed and (epoch.batches in (0, epoch.length) or self._chosen is not None):
            epoch = Epoch(epoch.seed, self._upcoming(), generators=_states(_generators(loader)))
        position = {"seed": epoch.seed, "epoch": epoch.number, "batches": epoch.batches, "length": epoch.length}
        return {"pinfeed": VERSION, **position, "generators": list(epoch.generators)}

    def load_state_dict(self, loader: Any, state: Mapping[str, Any]) -> None:
        if state.get("pinfeed") != VERSION:
            known = "needs a newer pinfeed" if "pinfeed" in state else "is not one of pinfeed's DataLoader"
            raise ArgumentError(f"this state {known}")
        if state["batches"] and state["length"] is not None and state["length"] != len(loader):
            raise ArgumentError(
                f"this state is in an epoch of {state['length']} batches, and this loader's has {len(loader)}"
            )
        self.resumed = Epoch(
            state["seed"], state["epoch"], state["batches"], state["length"], tuple(state["generators"])
        )
        self._chosen = None


def _generators(loader: Any) -> list[Any]:
    """Those of the loader and of its samplers, however they are nested."""
    found, level = {}, [loader]
    for _ in range(8):
        found.update(
            {id(each): each for part in level if isinstance(each := getattr(part, "generator", None), torch.Generator)}
        )
        level = [
            inner
            for part in level
            for name in ("sampler", "batch_sampler")
            if (inner := getattr(part, name, None)) is not None
        ]
    return [each for each in found.values() if each is not torch.default_generator]


def _states(generators: list[Any]) -> tuple[str, ...]:
    return tuple(generator.get_state().numpy().tobytes().hex() for generator in generators)
