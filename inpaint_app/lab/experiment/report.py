"""Everything that a finished experiment gives: one HTML file, two CSV files and Markdown."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

from django.template.loader import render_to_string
from django.utils.translation import gettext as _

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.lab.experiment.design import SETUPS
from inpaint_app.lab.experiment.exports import csv_text, markdown, score_rows, table_rows
from inpaint_app.lab.experiment.sheet import sheet
from inpaint_app.lab.experiment.store import UNRESTORED, Store, write_text
from inpaint_app.lab.experiment.tables import Records, Table, Tabulator, label
from inpaint_app.lab.experiment.timing import Timing


def write_report(store: Store, absent: Mapping[str, str], title: str) -> tuple[list[Table], list[str]]:
    """Returns the tables and the notes that belong under them. `absent` says why a metric has no scores."""
    records: dict[str, Any] = {
        method: {case: record for case in store.cases if (record := store.record(method, case))}
        for method in (UNRESTORED, *store.methods())
    }
    metrics, timing = store.design.metrics, Timing(store.cases, records, store.runnable())
    tables = Tabulator(store.cases, records, metrics, absent).tables()
    tables += [timing.table(store.design.size)] if timing.records else []
    notes = [*_reading(store), *_caveats(store, records)]
    context = {
        "title": title,
        "tables": tables,
        "notes": notes,
        "violins": timing.records and timing.violins(),
        "sheet": sheet(store, records),
        "provenance": dict(_provenance(store, records, absent)),
    }
    installed = [name for name in metrics if name not in absent]
    # With the mark by which Excel knows UTF-8.
    write_text(store.folder / "scores.csv", csv_text(score_rows(records, installed)), "utf-8-sig")
    write_text(store.folder / "tables.csv", csv_text(table_rows(tables)), "utf-8-sig")
    write_text(store.folder / "tables.md", markdown(tables, notes))
    write_text(store.folder / "report.html", render_to_string("lab/experiment_report.html", context))
    return tables, notes


def _reading(store: Store) -> Iterator[str]:
    if known := [case for case in store.cases if case.truth]:
        counts = {"crops": len({case.truth for case in known}), "murals": len({case.mural for case in known})}
        yield _(
            "Clean crops: %(crops)d, from %(murals)d photographs, cut at %(crop)d px and tested at %(size)d px."
        ) % {
            **counts,
            **vars(store.design),
        }
    yield _(
        "Each figure is a mean ± half its 95% confidence interval: Student’s t, clustered by mural, so a single mural "
        "has none. Bold marks the best mean, which need not be significant. † marks a mean that lacks some cases."
    )
    if any(case.erosion for case in store.cases):
        yield _(
            "Muralsite’s methods never read under the mask, so with exact masks simulated damage would score the same "
            "as the damage masks. Its masks are therefore eroded by 1–2 px, as a hand would miss the rim, but keep "
            "their centre lines. Mask ratios and scores refer to the whole of the damage."
        )
    if margin := store.design.margin:
        yield _("The masks of simulated and real damage were then widened by %(margin)d px.") % {"margin": margin}


def _caveats(store: Store, records: Records) -> Iterator[str]:
    for setup in store.design.setups:
        if not any(case.setup == setup for case in store.cases):
            reason = _("there was no masked mural") if setup == "real" else _("there was no clean crop")
            yield _("%(setup)s: not run, because %(reason)s.") % {"setup": SETUPS[setup], "reason": reason}
    if skipped := store.plan["skipped"]:
        reasons = " ".join(skipped[:3] + ["…"] * bool(skipped[3:]))
        yield _("Left out (%(count)d): %(reasons)s") % {"count": len(skipped), "reasons": reasons}
    for method, found in records.items():
        if ignored := [each["ignored_pixels"] for each in found.values() if "ignored_pixels" in each]:
            yield _(
                "%(method)s was run elsewhere, on %(count)d of %(all)d cases. %(changed)d of its results differed from "
                "their input outside the mask; only the pixels under the mask were taken."
            ) % {"method": method, "count": len(found), "all": len(store.cases), "changed": sum(map(bool, ignored))}
    problems = Counter(
        (score["problem"], score["whole"] is None) for _name, score in _scores(records) if "problem" in score
    )
    for (problem, whole), count in problems.items():
        lead = _("Results without a score") if whole else _("Results without a score inside the damage")
        yield f"{lead}: {count}. {problem}"


def _provenance(store: Store, records: Records, absent: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    yield _("Seed"), str(store.design.seed)
    yield _("Damage samples"), ", ".join(store.plan["sources"]["samples"]) or _("None: all damage is procedural.")
    for method, found in records.items():
        if made := {(each["software"], each["weights"]) for each in found.values() if "software" in each}:
            yield label(method), "; ".join(f"Muralsite {v}" + (w and f", SHA-256 {w}") for v, w in sorted(made))
    for name, text in ({name: score["by"] for name, score in _scores(records)} | dict(absent)).items():
        yield METRICS[name].label, text


def _scores(records: Records) -> Iterator[tuple[str, dict[str, Any]]]:
    return (score for found in records.values() for record in found.values() for score in record["scores"].items())
