"""A study's votes as files."""

import csv
import io
import json
from collections.abc import Iterable, Sequence
from typing import Any

from inpaint_app.review.results import Results
from muralsite.spreadsheets import as_text


def _csv(header: str, rows: Iterable[Sequence[Any]], results: Results) -> str:
    # Excel takes a file without the byte-order mark for the system's old encoding.
    file = io.StringIO()
    file.write("\N{BYTE ORDER MARK}")
    writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
    writer.writerow([*header.split(), "simulated"])
    writer.writerows([*map(as_text, row), _yes(results.study.simulated)] for row in rows)
    return file.getvalue()


def _yes(flag: bool) -> str:
    return "yes" if flag else "no"


def votes_csv(results: Results) -> str:
    """Fit to publish: nothing in it identifies anyone. `analyze_ratings` reads it back."""
    excluded, rows = set(results.analysis["excluded"]), []
    for rater in results.raters:
        for _rater, row, trial, scores, milliseconds in sorted(results.by_rater[rater.key], key=lambda a: a.trial):
            shown = results.stimuli[row]
            about = [shown.method, shown.mural, shown.anchor, rater.expertise, trial, milliseconds]
            for criterion, score in zip(results.study.criteria, scores, strict=True):
                rows.append([shown.name, rater.name, score, criterion["name"], *about, _yes(rater.name in excluded)])
    return _csv(
        "stimulus rater score criterion method mural anchor expertise trial milliseconds excluded", rows, results
    )


def raters_csv(results: Results) -> str:
    """For approving payments, so it holds Prolific's ids."""
    figures, flags = ("rated", "trials", "seconds", "bias", "inconsistency"), ("bt500_rejected", "inattentive", "hasty")
    rows = []
    for each in results.participants:
        rater = each["rater"]
        who = [rater.name, rater.expertise, rater.prolific_pid, rater.prolific_study, rater.prolific_session]
        consented = rater.created_at.isoformat(timespec="seconds")
        rows.append([*who, consented, *(each[key] for key in figures), *(_yes(each[key]) for key in flags)])
    header = "rater expertise prolific_pid study_id session_id consented_at " + " ".join(figures + flags)
    return _csv(header.replace("seconds", "median_seconds"), rows, results)


def sureal_json(results: Results, criterion: int | None) -> str:
    """A dataset for Netflix's sureal, which takes one score a vote: that of one criterion, or the mean of all."""
    study = results.study
    opinions: dict[int, dict[str, float]] = {}
    for answer in results.answers:
        scores = answer.scores if criterion is None else [answer.scores[criterion]]
        opinions.setdefault(answer.row, {})[answer.rater.name] = sum(scores) / len(scores)
    rated = [(results.stimuli[row], opinions[row]) for row in sorted(opinions)]
    murals = {name: number for number, name in enumerate(dict.fromkeys(each.mural for each, _votes in rated))}
    dataset = {
        "dataset_name": f"{study.title} (simulated votes)" if study.simulated else study.title,
        "simulated": study.simulated,
        "ref_score": study.points,
        "ref_videos": [{"content_id": number, "content_name": name, "path": name} for name, number in murals.items()],
        # sureal names a stimulus by the last part of its path.
        "dis_videos": [
            {"content_id": murals[each.mural], "asset_id": number, "path": each.name.replace("/", "-"), "os": votes}
            for number, (each, votes) in enumerate(rated)
        ],
    }
    return json.dumps(dataset, indent=1)
