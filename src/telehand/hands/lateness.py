"""Refuses commands that were held up on their way. Time is an argument.

Reliable DDS resends a command for as long as it takes, so one sent into a broken link would move a hand
when the link is mended. The clocks need not agree: each writer is compared with its own quickest command.
"""

from collections.abc import Collection

from telehand.delay import DelayEstimator

LATE_S = 0.5


class LateCommands:
    def __init__(self) -> None:
        self._estimators: dict[int, DelayEstimator] = {}
        self._first_refusals: dict[int, tuple[float, float]] = {}  # delay and time of arrival

    def knows(self, writer: int) -> bool:
        return writer in self._estimators

    def keep_only(self, writers: Collection[int]) -> None:
        for gone in self._estimators.keys() - writers:
            del self._estimators[gone]
            self._first_refusals.pop(gone, None)

    def is_late(self, writer: int, sent_s: float, now_s: float) -> bool:
        """`sent_s` is on the writer's clock, and not above zero if it gave none."""
        estimator = self._estimators.setdefault(writer, DelayEstimator())
        delay_s = estimator.measure(sent_s, now_s) if sent_s > 0 else 0.0
        if delay_s > LATE_S:
            first_delay_s, first_s = self._first_refusals.setdefault(writer, (delay_s, now_s))
            if abs(delay_s - first_delay_s) > LATE_S / 5:
                self._first_refusals[writer] = delay_s, now_s
                return True
            if now_s - first_s < LATE_S:
                return True
            # A backlog arrives all at once. The same delay for this long is a clock that was set back.
            self._estimators[writer] = DelayEstimator()
            self._estimators[writer].measure(sent_s, now_s)
        self._first_refusals.pop(writer, None)
        return False
