"""How volunteers find a study."""

from django.http import HttpRequest
from django.urls import reverse

from inpaint_app.review.models import Study
from muralsite.links import absolute

# Prolific puts each participant's values in place of these.
PROLIFIC_QUERY = "?PROLIFIC_PID={{%PROLIFIC_PID%}}&STUDY_ID={{%STUDY_ID%}}&SESSION_ID={{%SESSION_ID%}}"


def volunteer_link(request: HttpRequest, study: Study) -> str:
    return absolute(request, reverse("rate", args=[study.key]))
