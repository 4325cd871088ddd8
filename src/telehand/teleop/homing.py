"""The way home: a straight line in joint space, eased at both ends and limited in speed."""

from collections.abc import Iterable, Sequence

_MIN_DURATION_S = 1.0
_PEAK_OVER_MEAN_SPEED = 1.5  # of the smoothstep curve


class HomePath:
    def __init__(
        self, start: Sequence[float], home: Sequence[float], joint_slots: Iterable[int], speed_rad_s: float
    ) -> None:
        self._start, self._home = start, home
        furthest_rad = max(abs(home[slot] - start[slot]) for slot in joint_slots)
        self._duration_s = max(_PEAK_OVER_MEAN_SPEED * furthest_rad / speed_rad_s, _MIN_DURATION_S)
        self._progress = 0.0

    @property
    def done(self) -> bool:
        return self._progress >= 1

    def advance(self, elapsed_s: float) -> list[float]:
        self._progress = min(self._progress + elapsed_s / self._duration_s, 1.0)
        share = self._progress**2 * (3 - 2 * self._progress)
        return [a + share * (b - a) for a, b in zip(self._start, self._home, strict=True)]
