"""Choosing a given number of boundaries: the strongest, spread fairly, and no closer than a shortest length."""

from itertools import pairwise

import numpy as np

CROWDED = 1 / 3  # the share of its score that a boundary keeps right beside another
TIE = 1e-5  # less than any two stored scores differ by


class Picker:
    """Takes the best place again and again, but never one that leaves too little room for the rest.

    Places are indices into ascending `frames`. A segment that starts at a place lasts at least to its `reach`.
    """

    def __init__(self, frames: list[int], times: list[float], scores: list[float], reach: list[int]) -> None:
        self.frames, self.times, self.scores, self.reach = map(np.array, (frames, times, scores, reach))
        self._next = np.searchsorted(self.frames, self.reach).tolist()  # the nearest place that leaves room between
        self._previous = (np.searchsorted(self.reach, self.frames, "right") - 1).tolist()
        self._worth = np.full(len(frames), -1.0)  # negative where a place cannot be taken
        self._cost = np.zeros(len(frames), int)  # how many fewer boundaries would fit in all, if it were

    def pick(self, parts: list[tuple[int, int]], count: int) -> list[int]:
        """The frames that divide these parts into `count` segments, or into as many as fit."""
        fair = sum(self.times[last] - self.times[first] for first, last in parts) / count
        room = sum(self._weigh(first, last, fair) for first, last in parts)
        wanted = min(count - len(parts), room)
        spare, taken = room - wanted, np.zeros(len(self.frames), bool)
        taken[[place for part in parts for place in part]] = True
        picked = []
        for _ in range(wanted):
            best = int(np.where(self._cost <= spare, self._worth, -1).argmax())
            spare -= self._cost[best]
            before = best - int(taken[best::-1].argmax())
            after = best + int(taken[best:].argmax())
            taken[best], self._worth[best] = True, -1
            for first, last in pairwise((before, best, after)):
                self._weigh(first, last, fair)
            picked.append(int(self.frames[best]))
        return sorted(picked)

    def _weigh(self, first: int, last: int, fair: float) -> int:
        """Give each place between these two its worth and its cost, and return how many boundaries fit there."""
        self._worth[first + 1 : last] = -1
        low, high = self._next[first], self._previous[last]
        if low > high:
            return 0
        places = np.arange(low, high + 1)
        earliest, latest = [low], [high]  # the most that fit, packed to each side
        while (place := self._next[earliest[-1]]) <= high:
            earliest.append(place)
        while (place := self._previous[latest[-1]]) >= low:
            latest.append(place)
        fit_before = np.searchsorted(self.reach[earliest], self.frames[places], "right")
        fit_after = len(latest) - np.searchsorted(self.frames[latest[::-1]], self.reach[places])
        self._cost[places] = len(earliest) - (fit_before + 1 + fit_after)

        since, until = self.times[places] - self.times[first], self.times[last] - self.times[places]
        clearance = np.minimum(1, np.minimum(since, until) / (fair / 2))
        evenness = abs(since / fair % 1 - 0.5)
        scores = np.maximum(self.scores[places], 0) + TIE * (1 + evenness)
        self._worth[places] = scores * (CROWDED + (1 - CROWDED) * clearance)
        return len(earliest)
