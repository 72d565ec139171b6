import uuid
from datetime import timedelta
from typing import Any

from django.db import models, transaction
from django.db.models.functions import Now

from annotations.models import MaskSet
from annotations.regions import Box
from muralsite.accounts.models import User
from muralsite.jobs.models import Job, Queue
from muralsite.records import Record

LIFE = timedelta(minutes=5)


class Shows(models.TextChoices):
    FILL = "fill"
    LINES = "lines"


class Preview(Record):
    """A passing look at one view: how its damage would be filled, or the lines in its intact paint.

    Its job's deletion takes it along.
    """

    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="+")
    requested_by = models.ForeignKey(User, models.CASCADE, related_name="+")
    job = models.ForeignKey(Job, models.CASCADE, related_name="+")
    # Left, top, width and height on the photograph: first of the view, then of `image`.
    box = models.JSONField()
    # How many times the photograph is halved: first at the least, then in `image`.
    level = models.PositiveSmallIntegerField(default=0)
    patient = models.BooleanField(default=False)
    shows = models.CharField(max_length=10, choices=Shows, default=Shows.FILL)
    # A PNG that is clear wherever it shows nothing. Empty if nothing in view is to be filled.
    image = models.BinaryField(default=bytes)

    @classmethod
    @transaction.atomic
    def request(cls, mask_set: MaskSet, user: User, box: Box, shows: str, **settings: Any) -> "Preview":
        Job.objects.filter(kind__in=("preview", "warm_preview"), created_at__lt=Now() - LIFE).delete()
        # Nobody will look at the views that this person has already left.
        Job.cancel_all(pk__in=cls.objects.filter(requested_by=user, mask_set=mask_set, shows=shows).values("job"))
        new = uuid.uuid4()
        job = Job.submit("preview", new, mask_set.mural.collection_id, Queue.CPU, user)
        return cls.objects.create(
            id=new, mask_set=mask_set, requested_by=user, job=job, box=box, shows=shows, **settings
        )
