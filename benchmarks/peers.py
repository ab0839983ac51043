"""The statistics as a careful user of NumPy and SciPy would compute them."""

import numpy as np
from scipy import stats

PLAIN = {
    "mean": lambda x: x.mean(axis=1),
    "std": lambda x: x.std(axis=1),
    "variance": lambda x: x.var(axis=1),
    "rms": lambda x: np.sqrt((x * x).mean(axis=1)),
    "max": lambda x: x.max(axis=1),
    "min": lambda x: x.min(axis=1),
    "energy": lambda x: (x * x).sum(axis=1),
    "skewness": lambda x: stats.skew(x, axis=1),
    "kurtosis": lambda x: stats.kurtosis(x, axis=1, fisher=False),
    "shape_factor": lambda x: PLAIN["rms"](x) / np.abs(x).mean(axis=1),
    "peak_to_peak": lambda x: np.ptp(x, axis=1),
    "form_factor": lambda x: PLAIN["rms"](x) / x.mean(axis=1),
    "impulse_factor": lambda x: np.abs(x).max(axis=1) / np.abs(x).mean(axis=1),
    "margin_factor": lambda x: np.abs(x).max(axis=1) / np.sqrt(np.abs(x)).mean(axis=1) ** 2,
    "crest_factor": lambda x: np.abs(x).max(axis=1) / PLAIN["rms"](x),
    "shannon_entropy": lambda x: -(x * x * np.log(x * x + 1e-300)).sum(axis=1),
    "log_energy_entropy": lambda x: -np.log(x * x).sum(axis=1),
    "iqr": lambda x: stats.iqr(x, axis=1),
    "zero_crossings": lambda x: np.diff(x > 0).sum(axis=1),
    "mean_crossings": lambda x: np.diff(x > x.mean(axis=1, keepdims=True)).sum(axis=1),
}


def plain(values, names):
    """Batched NumPy and SciPy. All the percentiles come from one call."""
    percents = {name: 50 if name == "median" else int(name[1:]) for name in names if name not in PLAIN}
    found = (
        dict(zip(percents, np.percentile(values, list(percents.values()), axis=1), strict=True))
        if percents
        else {}
    )
    return [found[name] if name in found else PLAIN[name](values) for name in names]
