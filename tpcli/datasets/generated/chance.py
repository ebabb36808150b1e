"""Random draws that the edit generator makes again and again."""

from collections.abc import Mapping
from random import Random
from typing import TypeVar

import numpy as np

T = TypeVar("T")


class Dice(Random):
    def chance(self, probability: float) -> bool:
        return self.random() < probability

    def scale(self, low: float, high: float) -> float:
        """A number as likely to fall between 1 and 2 as between 10 and 20."""
        return float(np.exp(self.uniform(np.log(low), np.log(high))))

    def length(self, low: int, high: int) -> int:
        return int(self.scale(low, high + 1))

    def sign(self) -> int:
        return self.choice((-1, 1))

    def pick(self, weights: Mapping[T, float]) -> T:
        return self.choices(list(weights), list(weights.values()))[0]

    def noise(self, *shape: int) -> np.ndarray:
        return np.random.default_rng(self.getrandbits(32)).standard_normal(shape, dtype=np.float32)

    def colour(self) -> np.ndarray:
        return np.array([self.uniform(0, 255) for _ in range(3)], np.float32)

    def ramp(self, count: int) -> np.ndarray:
        """`count` values rising strictly between 0 and 1: straight, eased, lopsided or uneven."""
        straight = np.arange(1, count + 1, dtype=np.float32) / (count + 1)
        eased = straight * straight * (3 - 2 * straight)
        power, knee = self.scale(0.55, 2), self.uniform(0.3, 0.7)
        two_speeds = np.interp(straight, (0, knee, 1), (0, self.uniform(0.3, 0.7), 1)).astype(np.float32)
        ramps: list[np.ndarray] = [
            straight,
            eased,
            straight**power,
            1 - (1 - straight) ** power,
            eased**power,
            two_speeds,
        ]
        return self.choices(ramps, (45, 22, 10, 10, 7, 6))[0]

    def step(self, total: int, count: int) -> np.ndarray:
        """`total` values that go from 0 to 1 over `count` of them, somewhere."""
        start = self.randint(1, max(1, total - count - 1))
        return np.concatenate([np.zeros(start), self.ramp(count), np.ones(total)])[:total].astype(np.float32)
