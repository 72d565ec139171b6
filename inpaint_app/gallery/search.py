"""Finding murals: by words, by what the catalogue and the masks say, and by how far the work has come."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.utils.translation import gettext_lazy as _

from annotations.models import MaskSet, Mural, Revision, Status
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.gallery.models import Entry, Exhibit
from inpaint_app.gallery.models.catalogue import FACTS, marks, searchable
from inpaint_app.models import Restoration, Score
from inpaint_app.review.models import Stimulus, Vote
from muralsite.jobs.models import ACTIVE, Job

FILTERS = (*FACTS, "tags")
MOST_WORDS = 12
# Of an exhibit.
OUTDATED = ~Q(mask_digest=F("mural__entry__mask_digest"))
STATES = {
    "unmasked": _("Unmasked"),
    "draft": _("Being masked"),
    "submitted": _("In review"),
    "changes_requested": _("Changes requested"),
    "approved": _("Mask approved"),
    "waiting": _("Approved, not yet restored"),
    "restored": _("Restored"),
    "rated": _("Rated"),
    "published": _("Published"),
    "outdated": _("Published, outdated"),
}
ORDERS = {
    "title": (_("Title"), ["title", "created_at"]),
    "newest": (_("Newest first"), ["-created_at"]),
    "damaged": (_("Most damaged first"), ["-entry__damaged", "title", "created_at"]),
}


def _unrestored() -> QuerySet[Revision]:
    """Each mask's last revision, unless a restoration of it is finished or under way."""
    begun = Restoration.objects.filter(~Q(file="") | Q(job__in=Job.objects.filter(state__in=ACTIVE)), deleted_at=None)
    newer = Revision.objects.filter(mask_set=OuterRef("mask_set"), number__gt=OuterRef("number"))
    return Revision.objects.exclude(pk__in=begun.values("revision")).exclude(Exists(newer))


def in_state(state: str) -> Q:
    """States overlap: a published mural is also restored. Entries must have been refreshed."""
    unmasked = Q(pk__in=Entry.objects.filter(damaged=0).values("mural"))
    if state == "unmasked":
        return unmasked
    if state in Status.values:
        has_status = Q(pk__in=MaskSet.objects.filter(name="", status=state).values("mural"))
        return has_status & ~unmasked if state == Status.DRAFT else has_status
    if state == "waiting":
        masks = MaskSet.objects.filter(name="", status=Status.APPROVED, pk__in=_unrestored().values("mask_set"))
        return Q(pk__in=masks.filter(mural__entry__damaged__gt=0).values("mural"))
    if state == "restored":
        return Q(pk__in=Restoration.objects.filter(deleted_at=None).exclude(file="").values("mural"))
    if state == "rated":
        counted = Stimulus.objects.filter(practice=False, study__deleted_at=None, restoration__deleted_at=None)
        voted = counted.filter(Exists(Vote.objects.filter(stimulus=OuterRef("pk"))), restoration__isnull=False)
        return Q(pk__in=voted.values("restoration__mural"))
    shown = Exhibit.public()
    if state == "outdated":
        shown = shown.filter(OUTDATED)
    return Q(pk__in=shown.values("mural"))


class Words(forms.Form):
    """What anyone may search a gallery by."""

    q = forms.CharField(required=False, max_length=300, label=_("Search"))

    def __init__(self, data: Mapping[str, Any]) -> None:
        super().__init__(data, label_suffix="")
        for name in FILTERS:
            suggested = forms.TextInput({"list": f"values-{name}", "autocomplete": "off"})
            self.fields[name] = forms.CharField(
                required=False, max_length=300, label=Entry.label(name), widget=suggested
            )
        self.order_fields(["q", *FILTERS])

    @property
    def asked(self) -> dict[str, Any]:
        return {name: value for name, value in self.cleaned_data.items() if value not in ("", None) and name != "order"}

    def matching(self, rows: QuerySet[Any], entry: str = "entry") -> QuerySet[Any]:
        """`entry` is the lookup from those rows to their catalogue entries."""
        if not self.is_valid():
            return rows.none()

        def holds(column: str, text: str) -> Q:
            return Q(**{f"{entry}__{column}__contains": text})

        for word in searchable(self.cleaned_data["q"]).split()[:MOST_WORDS]:
            rows = rows.filter(holds("names", word) | holds("text", word))
        for name in FILTERS:
            for mark in marks(name, self.cleaned_data[name])[:MOST_WORDS]:
                rows = rows.filter(holds("marks", mark))
        return rows


def _choice(label: Any, choices: Mapping[str, Any]) -> forms.ChoiceField:
    return forms.ChoiceField(required=False, label=label, choices=[("", _("Any")), *choices.items()])


class Search(Words):
    """What members search by."""

    state = _choice(_("State"), STATES)
    damage = forms.SlugField(required=False, label=_("Damage class"), widget=forms.Select)
    damaged_from = forms.FloatField(required=False, min_value=0, max_value=100, label=_("Damaged, from %"))
    damaged_to = forms.FloatField(required=False, min_value=0, max_value=100, label=_("Damaged, up to %"))
    method = forms.CharField(required=False, max_length=100, label=_("Method"), widget=forms.Select)
    metric = _choice(_("Score"), {name: metric.label for name, metric in METRICS.items()})
    score_from = forms.FloatField(required=False, label=_("Score, from"))
    score_to = forms.FloatField(required=False, label=_("Score, up to"))
    order = forms.ChoiceField(required=False, label=_("Order"), choices=[(k, each[0]) for k, each in ORDERS.items()])

    def clean(self) -> None:
        bounded = any(self.cleaned_data.get(name) is not None for name in ("score_from", "score_to"))
        if bounded and not self.cleaned_data.get("metric"):
            self.add_error("metric", _("Choose the score that those limits are for."))

    def murals(self, among: QuerySet[Mural]) -> QuerySet[Mural]:
        murals = self.matching(among)
        if self.errors:
            return murals
        asked = self.asked

        def given(**lookups: str) -> dict[str, Any]:
            return {lookup: asked[name] for name, lookup in lookups.items() if name in asked}

        murals = murals.filter(**given(damaged_from="entry__damaged__gte", damaged_to="entry__damaged__lte"))
        if "state" in asked:
            murals = murals.filter(in_state(asked["state"]))
        if "damage" in asked:
            murals = murals.filter(entry__classes__contains=f" {asked['damage']}:")
        if "method" in asked or "metric" in asked:
            # One and the same version must have that method and that score.
            versions = Restoration.objects.filter(deleted_at=None, **given(method="method")).exclude(file="")
            if "metric" in asked:
                scores = Score.objects.filter(**given(metric="metric", score_from="after__gte", score_to="after__lte"))
                versions = versions.filter(pk__in=scores.exclude(after=None).values("restoration"))
            murals = murals.filter(pk__in=versions.values("mural"))
        return murals.order_by(*ORDERS[self.cleaned_data["order"] or "title"][1])
