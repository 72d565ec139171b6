"""What the study's page and its report both show."""

from collections.abc import Iterator
from typing import Any

from django.utils.translation import gettext as _

from inpaint_app.review import plots
from inpaint_app.review.paragraph import methods_paragraph
from inpaint_app.review.results import Results
from inpaint_app.review.templatetags.studies import figure, p_value


def context(results: Results) -> dict[str, Any]:
    study, found = results.study, results.analysis
    screened = zip(*(each["after"]["stimuli"] for each in found["criteria"]), strict=True)
    unscreened = found["criteria"][0]["before"]["stimuli"]
    return {
        "study": study,
        "found": found,
        "criteria": [_section(each, study.scale) for each in found["criteria"]],
        "by_stimulus": list(zip(unscreened, found["p910_quality"].values(), screened, strict=True)),
        "metrics": [each | {"plot": plots.of_metric(each, study.scale)} for each in found["metrics"]],
        "participants": results.participants,
        "paragraph": methods_paragraph(results),
        "stimuli": study.stimuli.filter(practice=False).select_related("crop", "restoration"),
    }


def _section(criterion: dict[str, Any], scale: range) -> dict[str, Any]:
    after = criterion["after"]

    def beside(key: str) -> list[dict[str, Any]]:
        """Each row of the screened results, with the same row of every other panel."""
        panels = [name for name in ("after", "before", "experts", "others") if criterion[name]]
        return [{name: criterion[name][key][row] for name in panels} for row in range(len(after[key]))]

    return criterion | {
        "methods": beside("methods"),
        "comparisons": beside("comparisons"),
        "verdicts": list(_verdicts(after["comparisons"])),
        "methods_plot": plots.of_methods(after["methods"], scale),
        "differences_plot": plots.of_differences(after["comparisons"], scale),
    }


def _verdicts(comparisons: list[dict[str, Any]]) -> Iterator[str]:
    for row in comparisons:
        facts = {**row, "gap": figure(abs(row["mean"] or 0)), "p": p_value(row["p_holm"])}
        if row["different"] and row["mean"] > 0:
            yield _("%(first)s scored %(gap)s points above %(second)s (p %(p)s).") % facts
        elif row["different"]:
            yield _("%(first)s scored %(gap)s points below %(second)s (p %(p)s).") % facts
    if comparisons and all(row["p"] is None for row in comparisons):
        yield _("Comparing methods takes at least two murals, and two raters who pass the screening.")
    elif comparisons and not any(row["different"] for row in comparisons):
        yield _("No difference between methods is established. That does not show them to be equal.")
