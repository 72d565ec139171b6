"""What volunteers made of each version. A vote belongs to the version that was shown, and to no other."""

import uuid
from collections import defaultdict
from collections.abc import Iterable
from statistics import fmean
from typing import Any

from inpaint_app.models import Restoration
from inpaint_app.review.models import Study, Vote


def ratings(versions: Iterable[Restoration], *, public: bool = False) -> dict[uuid.UUID, list[dict[str, Any]]]:
    """A row for each study and criterion: the plain mean of every vote, before any screening.

    The public sees only closed, real studies, since an open one's volunteers must not know what others said.
    """
    studies = Study.objects.filter(deleted_at=None, **({"open": False, "simulated": False} if public else {}))
    counted = Vote.objects.filter(
        stimulus__restoration__in=[version.pk for version in versions],
        stimulus__practice=False,
        stimulus__study__in=studies,
    )
    votes: dict[uuid.UUID, dict[uuid.UUID, list[Any]]] = defaultdict(lambda: defaultdict(list))
    for study_id, version, *vote in counted.values_list("stimulus__study", "stimulus__restoration", "rater", "scores"):
        votes[study_id][version].append(vote)
    found: dict[uuid.UUID, list[dict[str, Any]]] = defaultdict(list)
    for study in studies.filter(pk__in=votes):
        for version, given in votes[study.pk].items():
            found[version] += [
                {
                    "study": None if public else study.title,
                    "criterion": criterion["name"],
                    "mean": fmean(scores[index] for _rater, scores in given),
                    "points": study.points,
                    "votes": len(given),
                    "raters": len({rater for rater, _scores in given}),
                    "simulated": study.simulated,
                }
                for index, criterion in enumerate(study.criteria)
            ]
    return found
