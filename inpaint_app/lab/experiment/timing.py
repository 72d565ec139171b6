"""What each of our methods costs: the paper's table of sizes, and its violin plot of times."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from django.utils.translation import gettext as _
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter
from safetensors import safe_open

from inpaint_app.engine.methods.foreign import file_format
from inpaint_app.engine.methods.registry import Method
from inpaint_app.lab.experiment.store import Case
from inpaint_app.lab.experiment.tables import Cell, Records, Row, Table, label, summarised
from inpaint_app.lab.figures import embedded


def _parameters(weights: Path) -> str:
    # An ONNX graph does not tell its parameters from its other constants.
    if file_format(weights) == "onnx":
        return "–"
    with safe_open(weights, "numpy") as file:
        return f"{sum(math.prod(file.get_slice(name).get_shape()) for name in file.keys()):,}"  # noqa: SIM118


class Timing:
    def __init__(self, cases: Sequence[Case], records: Records, methods: Mapping[str, Method]) -> None:
        # Real murals differ in size, so they are timed only when there are no crops.
        self.cases = [case for case in cases if case.truth] or cases
        self.records = {method: found for method, found in records.items() if method in methods}
        self.methods = methods

    def table(self, size: int) -> Table:
        labels = {
            "seconds": _("Seconds a case"),
            "cpu_seconds": _("Processor seconds"),
            "parameters": _("Parameters"),
            "megabytes": _("Weights, MB"),
            "device": _("Device"),
        }
        group = _("Crops of %(size)d px") % {"size": size} if self.cases[0].truth else _("Real damage")
        rows = [Row(group, label(method), len(self.cases), self._cells(method)) for method in self.records]
        note = _("Restoring alone, with the model loaded and without reading or writing files.")
        return Table("cost", _("Time and size"), note, [{"name": k, "label": v} for k, v in labels.items()], rows)

    def _cells(self, method: str) -> list[Cell]:
        records, parameters, size = self.records[method], "0", 0
        if weights := self.methods[method].weights:
            parameters, size = _parameters(weights), weights.stat().st_size
        times = ({case: records[case][clock] for case in self.cases} for clock in ("seconds", "cpu_seconds"))
        devices = {f"{each['device'].upper()} × {each['threads']}" for each in records.values()}
        facts = parameters, f"{size / 1e6:.1f}", ", ".join(sorted(devices)).replace("CUDA ×", "CUDA, CPU ×")
        return [*(summarised(each, 3, len(self.cases)) for each in times), *map(Cell, facts)]

    def violins(self) -> str:
        figure = Figure(figsize=(9, 1.2 + 0.9 * len(self.records)), layout="constrained")
        axes = figure.subplots()
        for place, records in enumerate(self.records.values()):
            # The density is of logarithms, since methods differ a thousandfold.
            logs = np.log10([records[case]["seconds"] for case in self.cases])
            if np.ptp(logs):
                grid = np.linspace(logs.min(), logs.max(), 100)
                density = np.exp(-0.5 * np.square((grid[:, None] - logs) / (logs.std() * len(logs) ** -0.2))).sum(1)
                half = 0.4 * density / density.max()
                axes.fill_between(10**grid, place - half, place + half, color="#e2a757", linewidth=0)
            axes.plot(10**logs, np.full(len(logs), place), "|", color="#222222", alpha=0.35)
            axes.plot(10 ** np.median(logs), place, "o", color="white", markeredgecolor="#222222")
        axes.set(xscale="log", xlabel=_("Seconds a case; the dot is the median"), ylim=(len(self.records) - 0.5, -0.5))
        axes.set_yticks(range(len(self.records)), [label(method) for method in self.records])
        axes.xaxis.set(major_locator=LogLocator(subs=(1, 2, 5)), major_formatter=StrMethodFormatter("{x:g}"))
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.spines[["top", "right"]].set_visible(False)
        return embedded(figure)
