"""The statistics that LeRobot normalises with: per episode, and merged over a dataset."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

Stats = dict[str, Any]  # each statistic, shaped like the feature: lists to write, arrays once read

QUANTILES = {"q01": 0.01, "q10": 0.10, "q50": 0.50, "q90": 0.90, "q99": 0.99}
# Pooling takes time for each element of each episode, so a column as wide as touch pools a sample of them.
_WIDE_ELEMENTS, _WIDE_EPISODES = 128, 64


def of_column(column: NDArray[Any]) -> Stats:
    values = column.reshape(len(column), -1).astype(np.float64)
    stats = {"min": values.min(0), "max": values.max(0), "mean": values.mean(0), "std": values.std(0)}
    stats |= dict(zip(QUANTILES, np.quantile(values, list(QUANTILES.values()), axis=0), strict=True))
    return {name: value.tolist() for name, value in stats.items()} | {"count": [len(values)]}


def of_video(histogram: NDArray[np.int64], frames: int) -> Stats:
    levels = np.arange(256) / 255
    share = histogram / histogram.sum(1, keepdims=True)
    mean, below = share @ levels, share.cumsum(1)
    stats = {
        "min": levels[(share > 0).argmax(1)],
        "max": levels[255 - (share[:, ::-1] > 0).argmax(1)],
        "mean": mean,
        "std": np.sqrt((share * (levels - mean[:, None]) ** 2).sum(1)),
    }
    stats |= {name: levels[(below >= quantile).argmax(1)] for name, quantile in QUANTILES.items()}
    return {name: value.reshape(3, 1, 1).tolist() for name, value in stats.items()} | {"count": [frames]}


def merge(episodes: Sequence[Stats]) -> Stats:
    """Exact, but for the quantiles. Those are left out unless every episode has them."""
    stacked = {
        name: np.array([episode[name] for episode in episodes], dtype=np.float64)
        for name in ("min", "max", "mean", "std", *QUANTILES)
        if all(episode.get(name) is not None for episode in episodes)
    }
    counts = np.array([episode["count"][0] for episode in episodes])
    weights = counts / counts.sum()
    mean = np.tensordot(weights, stacked["mean"], 1)
    variance = np.tensordot(weights, stacked["std"] ** 2 + (stacked["mean"] - mean) ** 2, 1)
    merged = {
        "min": stacked["min"].min(0),
        "max": stacked["max"].max(0),
        "mean": mean,
        "std": np.sqrt(variance),
    }
    if stacked.keys() >= QUANTILES.keys():
        pool = np.arange(len(episodes))
        if mean.size > _WIDE_ELEMENTS:
            pool = np.random.default_rng(0).permutation(pool)[:_WIDE_EPISODES]
        knots = np.array([stacked[name][pool] for name in ("min", *QUANTILES, "max")])
        shares = counts[pool] / counts[pool].sum()
        merged |= {name: _pooled_quantile(knots, shares, quantile) for name, quantile in QUANTILES.items()}
    return {name: value.tolist() for name, value in merged.items()} | {"count": [int(counts.sum())]}


def _pooled_quantile(knots: NDArray[np.float64], weights: NDArray[np.float64], quantile: float) -> Any:
    """Pools the episodes' distributions, each taken as even between its known quantiles.

    A mean of their quantiles would pull q01 and q99 far inward whenever episodes cover different ranges.
    """
    mass = np.outer(np.diff([0, *QUANTILES.values(), 1]), weights)
    starts, widths = knots[:-1], np.maximum(np.diff(knots, axis=0), 1e-30)
    low, high = knots[0].min(0), knots[-1].max(0)
    for _ in range(20):
        middle = (low + high) / 2
        enough = np.tensordot(mass, np.clip((middle - starts) / widths, 0, 1), 2) >= quantile
        low, high = np.where(enough, low, middle), np.where(enough, middle, high)
    return high
