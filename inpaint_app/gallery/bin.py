"""What has been deleted: putting it back, and removing it for good."""

import shutil
import uuid
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any, NamedTuple

from django.conf import settings
from django.db import IntegrityError, models, transaction
from django.db.models import Q
from django.db.models.deletion import Collector
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from annotations.imaging.pyramid import open_display, open_level
from annotations.models import Collection, Mural, Reference
from inpaint_app.archive import open_archive
from inpaint_app.gallery.losses import losses_in
from inpaint_app.gallery.models import Composite, Exhibit, Pick
from inpaint_app.lab.models import DamageSample, Kept, LabRun
from inpaint_app.models import GroundTruth, Restoration
from inpaint_app.review.models import Study
from inpaint_app.tuning.models import OwnModel
from muralsite.accounts.models import Role, User
from muralsite.errors import Refusal
from muralsite.jobs.models import ACTIVE, Job, State


class Sort(NamedTuple):
    model: Any
    label: Any
    # Lookups: its collection, and what it is called.
    collection: str
    name: str


# In the order of emptying: whatever uses a thing comes before it.
SORTS = {
    "study": Sort(Study, gettext_lazy("Study, with its votes"), "collection", "title"),
    "run": Sort(LabRun, gettext_lazy("Laboratory run"), "collection", "title"),
    "sample": Sort(DamageSample, gettext_lazy("Damage sample"), "collection", "name"),
    "reference": Sort(Reference, gettext_lazy("Reference photograph"), "mural__collection", "file_name"),
    "restoration": Sort(Restoration, gettext_lazy("Restoration"), "mural__collection", "mural__title"),
    "model": Sort(OwnModel, gettext_lazy("Model"), "collection", "name"),
    "mural": Sort(Mural, gettext_lazy("Mural"), "collection", "title"),
    "collection": Sort(Collection, gettext_lazy("Collection"), "pk", "name"),
}
# Where rows name an upload. Uploads are stored by their hash, so several rows may share one.
UPLOADS: dict[Any, str] = {Mural: "original", Reference: "original", Restoration: "upload"}
GRACE = timedelta(hours=1)


@dataclass
class Item:
    sort: str
    row: Any

    @property
    def label(self) -> str:
        return str(SORTS[self.sort].label)

    @property
    def name(self) -> str:
        return f"{self.row.called}: {self.row.label}" if self.sort == "restoration" else self.row.called


def curated_by(user: User) -> models.QuerySet[Collection]:
    """Unlike `teams_of`, with the deleted ones."""
    mine = Collection.objects.filter(memberships__user=user, memberships__role=Role.CURATOR)
    return Collection.objects.all() if user.is_superuser else mine


def binned(sort: str, collections: models.QuerySet[Collection]) -> models.QuerySet[Any]:
    model, _label, collection, name = SORTS[sort]
    rows = model.objects.filter(**{f"{collection}__in": collections.values("pk")}, deleted_at__isnull=False)
    return rows.annotate(
        called=models.F(name), within=models.F("name" if model is Collection else f"{collection}__name")
    )


def contents(collections: models.QuerySet[Collection]) -> list[Item]:
    """The last deleted first."""
    items = [Item(sort, row) for sort in SORTS for row in binned(sort, collections)]
    return sorted(items, key=lambda item: item.row.deleted_at, reverse=True)


@transaction.atomic
def put_back(row: Any) -> None:
    """With whatever it lies in, or it would still be out of sight."""
    if isinstance(row, OwnModel):
        namesakes = OwnModel.objects.filter(collection=row.collection_id, name__iexact=row.name, deleted_at=None)
        if namesakes.exists():
            raise Refusal(_("Another model is now called “%(name)s”. Delete that one first.") % {"name": row.name})
        if row.name.casefold() in map(str.casefold, Restoration.outside_methods(row.collection_id)):
            raise Refusal(_("Results made elsewhere are now called “%(name)s”.") % {"name": row.name})
    try:
        type(row).objects.filter(pk=row.pk).update(deleted_at=None)
    except IntegrityError:
        problem = _("“%(name)s” has been added again since it was deleted. Delete that copy first.")
        raise Refusal(problem % {"name": row}) from None
    if not isinstance(row, Collection):
        put_back(row.mural if isinstance(row, Restoration | Reference) else row.collection)


def empty(collections: models.QuerySet[Collection]) -> tuple[int, list[str]]:
    """How many items went, and why each of the others stays."""
    removed, spared = 0, []
    uploads: dict[str, datetime] = {}
    for sort in SORTS:
        # Newest first, since composites and damaged copies are newer than what they use.
        for row in binned(sort, collections).order_by("-created_at"):
            item = Item(sort, row)
            try:
                _remove(row, uploads)
                removed += 1
            except Refusal as reason:
                spared.append(f"{item.name}: {reason}")
    for upload, last_added in uploads.items():
        _remove_upload(upload, last_added)
    # Open files would keep their space on the disk.
    for cached in (losses_in, open_archive, open_display, open_level):
        cached.cache_clear()
    return removed, spared


class _Sweep(Collector):
    """Gathers what a deletion takes along. Rows that protect each other may go together."""

    def __init__(self, row: models.Model) -> None:
        super().__init__("default")
        self.protectors: set[models.Model] = set()
        self.collect([row])
        self.rows: set[Any] = {each for rows in self.data.values() for each in rows}

    def related_objects(self, related_model: Any, related_fields: Any, objs: Any) -> Any:
        found = super().related_objects(related_model, related_fields, objs)
        if related_fields[0].remote_field.on_delete is not models.PROTECT:
            return found
        self.protectors.update(found)
        return found.none()

    def can_fast_delete(self, objs: Any, from_field: Any = None) -> bool:
        # Rows with files, or that protect others, must be seen. Mask tiles are too many to load.
        if not super().can_fast_delete(objs, from_field):
            return False
        model = objs.model if isinstance(objs, models.QuerySet) else objs._meta.model
        ways = [getattr(field.remote_field, "on_delete", None) for field in model._meta.fields]
        return models.PROTECT not in ways and not issubclass(model, Kept)


def _remove(row: Any, uploads: dict[str, datetime]) -> None:
    with transaction.atomic():
        # Locked, so that it cannot be put back halfway through.
        if not type(row).objects.select_for_update().filter(pk=row.pk, deleted_at__isnull=False):
            raise Refusal(_("it has just been put back."))
        _require_unused(row)
        sweep = _Sweep(row)
        if outside := {type(each) for each in sweep.protectors - sweep.rows}:
            reasons = {Composite: _("a composite uses it."), GroundTruth: _("a damaged copy was made from it.")}
            reasons[Pick] = reasons[Composite]
            raise Refusal(next((reasons[each] for each in reasons if each in outside), _("other work uses it.")))
        ids = [each.pk for each in sweep.rows if hasattr(each, "job_id")]
        jobs = [Job.objects.filter(subject__in=ids[start : start + 500]) for start in range(0, len(ids), 500)]
        if any(each.filter(state=State.RUNNING).exists() for each in jobs):
            raise Refusal(_("a worker is still busy with it."))
        paths = [path for each in sweep.rows for path in _paths(each)]
        for each in sweep.rows:
            if type(each) in UPLOADS and (upload := getattr(each, UPLOADS[type(each)])):
                uploads[upload] = max(each.created_at, uploads.get(upload, each.created_at))
        sweep.delete()
        for some in jobs:
            some.delete()
    for path in paths:
        shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)


def _require_unused(row: Any) -> None:
    if isinstance(row, OwnModel) and row.ready:
        queued = Restoration.objects.filter(weights_sha256=row.sha256, job__state__in=ACTIVE)
        if queued.filter(mural__collection=row.collection_id).exists():
            raise Refusal(_("a restoration that is under way uses it."))
    users = {
        Restoration: (Q(restorations=row.pk), Q(restoration=row.pk)),
        Mural: (Q(restorations__mural=row.pk) | Q(crops__mural=row.pk), Q(mural=row.pk)),
        Collection: (Q(collection=row.pk), Q(gallery__collection=row.pk)),
    }
    if type(row) in users:
        by_study, by_exhibit = users[type(row)]
        if study := Study.objects.filter(by_study).first():
            raise Refusal(_("the study “%(title)s” uses it.") % {"title": study.title})
        if Exhibit.objects.filter(by_exhibit).exists():
            raise Refusal(_("a publication uses it. Put it back and unpublish it first."))


def _paths(row: Any) -> Iterator[Path]:
    def folder(mural: uuid.UUID) -> Path:
        return settings.DATA_DIR / "murals" / str(mural)

    if isinstance(row, Mural):
        yield folder(row.pk)
    elif isinstance(row, Restoration | Reference):
        yield from folder(row.mural_id).glob(f"*-{row.pk}-*")
    elif isinstance(row, Study):
        yield row.picture_path("").parent
    elif isinstance(row, Kept):
        yield row.folder


def _remove_upload(upload: str, last_added: datetime) -> None:
    path = settings.DATA_DIR / upload
    # Written since by an upload whose row may be about to commit.
    arriving = path.exists() and path.stat().st_mtime > max(last_added, timezone.now() - GRACE).timestamp()
    if not arriving and not any(model.objects.filter(**{field: upload}).exists() for model, field in UPLOADS.items()):
        path.unlink(missing_ok=True)
