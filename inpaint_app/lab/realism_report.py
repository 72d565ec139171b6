"""The realism check as one HTML file, with its plots inside it."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from matplotlib import colormaps
from matplotlib.figure import Figure
from scipy import ndimage

from inpaint_app.engine.arrays import Array
from inpaint_app.lab.figures import embedded
from inpaint_app.lab.labels import KIND_LABELS
from inpaint_app.lab.realism import CURVATURE_BINS, Group

COLOURS = {
    "real": "#222222",
    "peeling": "#d08a1d",
    "wrinkle": "#56a4d9",
    "crack": "#c2452d",
    "mould": "#2c9470",
    "random": "#a678b4",
}
# Each measure's format in the tables.
FORMATS = {"skeleton_length": ",.0f", "width": ".1f", "curvature": ".2f", "fractal_dimension": ".2f"}


def render(comparisons: Mapping[str, Sequence[Group]]) -> str:
    """A section for each title. The first of its groups is the real one."""
    sections = [
        {"title": title, "rows": summary(groups), "plots": _plots(groups), "exhibits": _exhibits(groups)}
        for title, groups in comparisons.items()
    ]
    return render_to_string("lab/realism_report.html", {"sections": sections})


def summary(groups: Sequence[Group]) -> list[dict[str, Any]]:
    return [
        {
            "label": _label(group),
            "count": len(group.cases),
            "coverage": f"{group.values('coverage').mean():.1%}",
            "colour": ", ".join(f"{level:.0f}" for level in group.pooled("colours") @ np.arange(256)),
            "colour_distance": "–" if group is groups[0] else f"{group.colour_distance(groups[0]):.1f}",
            **{measure: _spread(group.values(measure), spec) for measure, spec in FORMATS.items()},
        }
        for group in groups
    ]


def _label(group: Group) -> str:
    return str(KIND_LABELS.get(group.label, _("real")))


def _spread(values: Array, spec: str) -> str:
    if len(values) < 2:
        return f"{values[0]:{spec}}" if len(values) else "–"
    return f"{values.mean():{spec}} ± {values.std(ddof=1):{spec}}"


def _plots(groups: Sequence[Group]) -> str:
    figure = Figure(figsize=(12, 6.4), layout="constrained")
    (*channels,), (bends, lengths, dimensions) = figure.subplots(2, 3)
    for place, group in enumerate(groups):
        style: dict[str, Any] = {"color": COLOURS[group.label], "linewidth": 1.3 if place else 2.4}
        for axes, shares in zip(channels, group.pooled("colours"), strict=True):
            axes.stairs(shares.reshape(32, 8).sum(1), np.arange(0, 257, 8), **style)
        bends.stairs(group.pooled("curvatures"), CURVATURE_BINS, label=_label(group), **style)
        for axes, measure in ((lengths, "skeleton_length"), (dimensions, "fractal_dimension")):
            values = group.values(measure)
            axes.plot(place + np.linspace(-0.25, 0.25, len(values) + 2)[1:-1], values, "o", alpha=0.7, **style)
            axes.set_xticks(range(len(groups)), [_label(each) for each in groups])
            axes.set_xlim(-0.6, len(groups) - 0.4)
    # White damage falls into a single bin, which would flatten every other curve.
    tallest = max(group.pooled("colours").reshape(3, 32, 8).sum(2)[:, :-1].max() for group in groups)
    for axes, title in zip(channels, (_("Red"), _("Green"), _("Blue")), strict=True):
        axes.set(title=title, xlabel=_("Level"), ylabel=_("Share of damaged pixels"), ylim=(0, 1.1 * tallest or 1))
    bends.set(title=_("Curvature"), xlabel=_("Degrees per pixel"), ylabel=_("Share of the skeleton"))
    bends.legend(frameon=False)
    lengths.set(title=_("Skeleton length"), ylabel=_("Pixels"))
    lengths.set_ylim(bottom=0)
    dimensions.set(title=_("Fractal dimension"))
    for axes in figure.axes:
        axes.spines[["top", "right"]].set_visible(False)
    return embedded(figure)


def _exhibits(groups: Sequence[Group]) -> str:
    figure = Figure(figsize=(12, 6.4 if len(groups) < 4 else 23 / len(groups) + 0.5), layout="compressed")
    for group, (above, below) in zip(groups, figure.subplots(2, len(groups), squeeze=False).T, strict=True):
        picture, mask, bends = group.exhibit
        above.imshow(picture)
        above.set_title(_label(group))
        below.imshow(mask, cmap="gray", vmin=-0.6, vmax=1)
        # Thickened, or a one-pixel skeleton would vanish on the page.
        thick = np.ma.masked_less(ndimage.maximum_filter(np.nan_to_num(bends, nan=-1), 3), 0)
        heat = below.imshow(thick, cmap=colormaps["inferno"], vmin=0, vmax=10, interpolation="nearest")
        above.set_axis_off()
        below.set_axis_off()
    figure.colorbar(heat, ax=below, label=_("Degrees per pixel"))
    return embedded(figure)
