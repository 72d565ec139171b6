"""Where things go in a plot. Templates draw them as SVG, in per cent, so that text keeps its size on a phone."""

import math
from collections.abc import Sequence
from typing import Any

from django.utils.translation import gettext as _

ROW = 46
# Room at each end for a mark or a tick's label, in per cent.
INSET = 3


def _placed(value: float, low: float, high: float) -> str:
    share = (min(max(value, low), high) - low) / (high - low) if high > low else 0.5
    return f"{INSET + share * (100 - 2 * INSET):.2f}%"


def _forest(rows: Sequence[tuple[str, dict[str, Any], bool]], ticks: Sequence[float], axis: str) -> dict[str, Any]:
    """A dot and an interval for each (label, estimate, whether it stands out)."""
    marks = [
        {
            "label": label,
            "estimate": row,
            "strong": strong,
            "y": str(ROW * number),
            **{key: _placed(row[key], ticks[0], ticks[-1]) for key in ("mean", "low", "high") if row[key] is not None},
        }
        for number, (label, row, strong) in enumerate(rows)
    ]
    return {
        "marks": marks,
        "ticks": [{"x": _placed(t, ticks[0], ticks[-1]), "label": f"{t:g}", "zero": not t} for t in ticks],
        "bottom": str(ROW * len(rows)),
        "height": str(ROW * len(rows) + 42),
        "axis": axis,
    }


def of_methods(methods: list[dict[str, Any]], scale: range) -> dict[str, Any]:
    return _forest(
        [(row["method"], row, not row["anchor"]) for row in methods], scale, _("Mean score, with its 95% interval")
    )


def of_differences(comparisons: list[dict[str, Any]], scale: range) -> dict[str, Any]:
    widest = max((abs(row[key] or 0) for row in comparisons for key in ("mean", "low", "high")), default=0)
    half = max(math.ceil(min(widest, len(scale) - 1)), 1) / 2
    rows = [(f"{row['first']} − {row['second']}", row, row["different"]) for row in comparisons]
    return _forest(rows, [step * half for step in range(-2, 3)], _("Difference, with its 95% interval"))


def of_metric(metric: dict[str, Any], scale: range) -> dict[str, Any]:
    values = [value for value, _opinion in metric["points"]]
    low, high = min(values), max(values)
    dots = [(_placed(value, low, high), _placed(-opinion, -scale[-1], -1)) for value, opinion in metric["points"]]
    return {"dots": dots, "low": low, "high": high}
