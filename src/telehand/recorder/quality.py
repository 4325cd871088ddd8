"""A take's verdict and alignment figures, under EVA-Client's names. A red take is still saved."""

from collections.abc import Sequence

import numpy as np

from telehand.config.schema import Collection
from telehand.dataset.layout import Json

_MOST_DETAILS = 4  # of one code: enough for both hands and several cameras, too few to flood a row


class Quality:
    def __init__(self, collection: Collection, cameras: Sequence[str]) -> None:
        self._fps, self._min_frames = collection.storage.fps, collection.schema.min_episode_frames
        self._tolerance_s = collection.storage.image_skew_tolerance_sec or 1 / (2 * (self._fps - 1))
        self._picture_times_s: dict[str, list[float]] = {camera: [] for camera in cameras}
        self._skews_s = dict.fromkeys(cameras, 0.0)
        self._issues: dict[str, list[str]] = {}  # the details, by code

    def saw_picture(self, camera: str, time_s: float) -> None:
        self._picture_times_s[camera].append(time_s)

    def used_picture(self, camera: str, skew_s: float) -> None:
        self._skews_s[camera] = max(self._skews_s[camera], abs(skew_s))

    def flag(self, code: str, detail: str) -> None:
        details = self._issues.setdefault(code, [])
        if detail not in details and len(details) < _MOST_DETAILS:
            details.append(detail)

    def notes(self, grid_s: Sequence[float]) -> Json:
        if len(grid_s) < self._min_frames:
            self.flag("episode_too_short", f"{len(grid_s)} frames, fewer than {self._min_frames}")
        if late := [
            f"{name} by {skew * 1000:.0f} ms"
            for name, skew in self._skews_s.items()
            if skew > self._tolerance_s
        ]:
            self.flag("image_skew_exceeded", f"a picture missed its row: {', '.join(late)}")
        return {
            "quality": "red" if self._issues else "green",
            "quality_issues": [
                {"severity": "red", "code": code, "detail": "; ".join(details)}
                for code, details in self._issues.items()
            ],
            "collection_fps": float(self._fps),
            "alignment_fps": float(self._fps),
            "alignment_grid_start": grid_s[0],
            "alignment_grid_end": grid_s[-1],
            "alignment_image_skew_tolerance_sec": self._tolerance_s,
            "alignment_image_max_skew_sec": self._skews_s,
            "alignment_image_stream_stats": {
                name: self._stream(times) for name, times in self._picture_times_s.items()
            },
        }

    def _stream(self, times_s: list[float]) -> Json:
        gaps_s = np.diff(times_s) if len(times_s) > 1 else np.zeros(1)
        worst, span_s = int(gaps_s.argmax()), times_s[-1] - times_s[0]
        return {
            "sample_count": len(times_s),
            "start_time": times_s[0],
            "end_time": times_s[-1],
            "estimated_hz": (len(times_s) - 1) / span_s if span_s else 0.0,
            "max_gap_sec": float(gaps_s[worst]),
            "p99_gap_sec": float(np.quantile(gaps_s, 0.99)),
            # A grid point in the middle of a gap is half of it away from the nearest picture.
            "gaps_over_tolerance": int((gaps_s > 2 * self._tolerance_s).sum()),
            "max_gap_start_time": times_s[worst],
            "max_gap_end_time": times_s[worst] + float(gaps_s[worst]),
        }
