"""The bookkeeping of a full prioritised buffer, vectorised over a batch with numpy."""

import numpy as np
from numpy.typing import NDArray
from workload import ALPHA, BATCH_SIZE, BETA, CAPACITY, Floats, Keys

DEPTH = (CAPACITY - 1).bit_length()
LEAVES = 1 << DEPTH


class Prioritized:
    """A binary sum tree, with each slot's key, action and reward. The caller keeps the observations."""

    def __init__(self) -> None:
        self.rng = np.random.default_rng(0)
        self.sums = np.zeros(2 * LEAVES)
        self.keys = np.arange(CAPACITY, dtype=np.int64)
        self.actions = np.zeros(CAPACITY, np.int64)
        self.rewards = np.zeros(CAPACITY, np.float32)
        self.inserted = CAPACITY
        self.greatest_mass = 1.0
        self._set(self.keys, self.greatest_mass)

    def insert(self, actions: Keys, rewards: NDArray[np.float32]) -> Keys:
        """Returns the slots for the new observations."""
        keys = np.arange(self.inserted, self.inserted + len(actions), dtype=np.int64)
        slots = keys % CAPACITY
        self.inserted += len(actions)
        self.keys[slots], self.actions[slots], self.rewards[slots] = keys, actions, rewards
        self._set(slots, self.greatest_mass)
        return slots

    def update(self, keys: Keys, priorities: Floats) -> None:
        is_here = keys >= self.inserted - CAPACITY
        masses = priorities[is_here] ** ALPHA
        self.greatest_mass = float(masses.max(initial=self.greatest_mass))
        self._set(keys[is_here] % CAPACITY, masses)

    def draw(self) -> tuple[Keys, tuple[NDArray[np.generic], ...]]:
        """A batch's keys, and its actions, rewards and weights."""
        points = self.rng.uniform(0, self.sums[1], BATCH_SIZE)
        nodes = np.ones(BATCH_SIZE, np.int64)
        for _ in range(DEPTH):
            left = self.sums[2 * nodes]
            goes_right = points >= left
            points -= left * goes_right
            nodes = 2 * nodes + goes_right
        slots = np.minimum(nodes - LEAVES, CAPACITY - 1)
        masses = self.sums[slots + LEAVES]
        weights = ((masses / masses.min()) ** -BETA).astype(np.float32)
        return self.keys[slots], (self.actions[slots], self.rewards[slots], weights)

    def _set(self, slots: Keys, masses: Floats | float) -> None:
        nodes = slots + LEAVES
        self.sums[nodes] = masses
        for _ in range(DEPTH):
            nodes >>= 1
            self.sums[nodes] = self.sums[2 * nodes] + self.sums[2 * nodes + 1]
