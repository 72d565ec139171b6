"""What a volunteer does: enrol, vote and withdraw. Each is safe to send again."""

import random
import threading
from collections import Counter
from datetime import timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count, F
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext as _

from inpaint_app.review.models import Rater, Study, Vote
from inpaint_app.review.ordering import Trial, deal
from muralsite.errors import Refusal

# How long a rater's unrated trials count as taken, so that a crowd arriving together is spread over the crops.
RESERVED_FOR = timedelta(minutes=45)

# SQLite makes a blocked writer sleep ever longer and try again. Queueing here wakes each as soon as it may write.
_writing = threading.Lock()


def enrol(study: Study, key: str, expertise: str, **prolific: str) -> Rater:
    with _writing, transaction.atomic():
        study.lock()
        study.require_open()
        if earlier := Rater.objects.filter(key=key).first():
            if earlier.study_id != study.pk:
                raise Refusal(_("That key belongs to another study."))
            return earlier
        if (pid := prolific.get("prolific_pid")) and (earlier := study.raters.filter(prolific_pid=pid).first()):
            # Researchers share Prolific ids, so one alone must not hand over a rater's key.
            if not earlier.prolific_session or earlier.prolific_session != prolific.get("prolific_session"):
                raise Refusal(_("You have already started this study. Go on in the browser that you used then."))
            return earlier
        stimuli = study.stimuli.order_by("created_at").values_list("pk", *Trial._fields[1:])
        trials = [Trial(str(pk), *facts) for pk, *facts in stimuli]
        dealt = deal(trials, study.crops_per_rater, _demand(study) if study.crops_per_rater else {}, random.Random())
        order = [trial.stimulus for trial in dealt]
        return study.raters.create(key=key, expertise=expertise, trials=order, practice=study.practice, **prolific)


def _demand(study: Study) -> Counter[str]:
    """For each stimulus, the votes that it has or is about to get."""
    since = timezone.now() - RESERVED_FOR
    recent = study.raters.filter(created_at__gte=since).values_list("trials", flat=True)
    demand = Counter(stimulus for trials in recent for stimulus in trials)
    earlier = Vote.objects.filter(rater__study=study, rater__created_at__lt=since)
    demand.update({str(stimulus): count for stimulus, count in earlier.values_list("stimulus").annotate(Count("pk"))})
    return demand


def stimulus_at(rater: Rater, position: int) -> str:
    rater.study.require_open()
    if position >= len(rater.trials):
        raise Http404
    return rater.trials[position]


def vote(rater: Rater, position: int, scores: list[int], milliseconds: int) -> None:
    """The first vote stands. It is on disk when this returns."""
    study, stimulus = rater.study, stimulus_at(rater, position)
    if len(scores) != len(study.criteria) or not all(score in study.scale for score in scores):
        problem = _("Give one score from 1 to %(points)d for each of the %(count)d criteria.")
        raise Refusal(problem % {"points": study.points, "count": len(study.criteria)})
    cast = Vote(rater=rater, stimulus_id=stimulus, position=position, scores=scores, milliseconds=milliseconds)
    try:
        with _writing:
            Vote.objects.bulk_create([cast], ignore_conflicts=True)
    except IntegrityError:
        # They withdrew in another tab a moment ago.
        raise Http404 from None


def withdraw(rater: Rater) -> None:
    """Nothing is kept but the count, which a report must state."""
    with _writing, transaction.atomic():
        # Locked, so that a vote arriving now is either deleted too or refused.
        if Rater.objects.select_for_update().filter(pk=rater.pk).first():
            rater.delete()
            Study.objects.filter(pk=rater.study_id).update(withdrawals=F("withdrawals") + 1)


def progress(rater: Rater) -> dict[str, Any]:
    unrated = rater.unrated()
    return {
        "key": rater.key,
        "total": len(rater.trials),
        "practice": rater.practice,
        "unrated": unrated,
        # Prolific pays on this code, so it is given only for finished work.
        "completion_code": rater.study.completion_code if rater.prolific_pid and not unrated else "",
    }
