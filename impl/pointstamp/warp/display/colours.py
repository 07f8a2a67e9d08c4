"""A colour for each value of a field, and the legend that explains them."""

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from pointstamp.warp.display.values import text_of
from pointstamp.warp.geo.mercator import Floats
from pointstamp.warp.python_values import python_rows

PLAIN, MISSING = "#1f6fb2", "#b4b4b4"
_RAMP = ["#2b3f9e", "#2a7fc1", "#2bb0a6", "#8fbf3a", "#eba81e", "#e4601c", "#b3122e"]
_CATEGORIES = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#d55e00", "#56b4e9", "#7a5195", "#222"]


@dataclass(frozen=True)
class Colouring:
    of_row: list[str]
    legend: list[tuple[str, str]]
    """Each colour, and what it means."""


def colouring(column: pa.Array) -> Colouring:
    if pa.types.is_floating(column.type) or pa.types.is_decimal(column.type):
        return _by_size(column)
    if pa.types.is_integer(column.type) and len(column.unique()) > len(_CATEGORIES):
        return _by_size(column)
    return _by_category(column)


def _by_size(column: pa.Array) -> Colouring:
    """Each class has about as many rows, so that an outlier does not make all the rest alike."""
    numbers = column.cast(pa.float64(), safe=False).to_numpy(False)
    is_known = np.isfinite(numbers)
    known = numbers[is_known]
    colours = np.full(len(numbers), MISSING, object)
    legend = []
    if len(known):
        shares = np.arange(len(_RAMP)) / len(_RAMP)
        starts = np.unique(np.quantile(known, shares, method="higher"))
        classes = starts.searchsorted(known, "right") - 1
        for number, shade in enumerate(np.linspace(0, len(_RAMP) - 1, len(starts)).round()):
            members = known[classes == number]
            ends = dict.fromkeys(_rounded(each, known) for each in (members.min(), members.max()))
            legend.append((_RAMP[int(shade)], " to ".join(ends)))
        colours[is_known] = np.array([colour for colour, _ in legend])[classes]
    missing = [] if is_known.all() else [(MISSING, "missing")]
    return Colouring(colours.tolist(), legend[::-1] + missing)


def _rounded(number: float, among: Floats) -> str:
    """With three digits more than all the numbers have in common."""
    spread = float(np.ptp(among))
    common = int(np.log10(max(abs(number) / spread, 1))) if spread else 0
    digits = max(3 + common, len(str(int(abs(number)))))
    return f"{number:,.{min(digits, 15)}g}"


def _by_category(column: pa.Array) -> Colouring:
    values = [row["value"] for row in python_rows(pa.table({"value": column}))]
    labels = [None if value is None else text_of(value, 1000) for value in values]
    counts = Counter(sorted(label for label in labels if label is not None))
    commonest = sorted(label for label, _ in counts.most_common(len(_CATEGORIES)))
    colours: dict[str | None, str] = dict(zip(commonest, _CATEGORIES, strict=False))
    legend = [(colours[label], label) for label in commonest]
    if any(label not in colours for label in labels):
        legend.append((MISSING, "other" if len(counts) > len(colours) else "missing"))
    return Colouring([colours.get(label, MISSING) for label in labels], legend)
