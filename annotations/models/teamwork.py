"""Who is to mask which mural, and what they say to each other about it."""

from collections.abc import Sequence

from django.db import models, transaction
from django.db.models import Q

from annotations.models.collections import Collection, Mural
from annotations.models.masks import MaskSet, Status
from muralsite.accounts.models import Role, User, teams_of
from muralsite.records import Record, batches

TO_DO = (Status.DRAFT, Status.CHANGES_REQUESTED)


def masks_visible_to(user: User) -> models.QuerySet[MaskSet]:
    """An independent mask is hidden from other annotators, or it would not be independent."""
    allowed = Q(name="") | Q(owner=user) | Q(mural__collection__in=teams_of(user, Role.CURATOR))
    return MaskSet.objects.filter(allowed, mural__in=Mural.visible_to(user))


class Assignment(Record):
    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="assignments")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")

    class Meta:
        ordering = ["created_at", "mask_set__mural__title"]
        constraints = [models.UniqueConstraint(fields=["mask_set", "user"], name="one_assignment_a_person")]

    @classmethod
    @transaction.atomic
    def give_all(cls, murals: Sequence[Mural], users: Sequence[User], *, independent: bool) -> list["Assignment"]:
        """Each mural to each person, in that order. An assignment that exists stays as it is."""
        names, given = {user: str(user.pk) if independent else "" for user in users}, list[Assignment]()
        for some in batches(murals):
            pairs = [(mural, user) for mural in some for user in users]
            if independent:
                own = (MaskSet(mural=mural, name=names[user], owner=user) for mural, user in pairs)
                MaskSet.objects.bulk_create(own, ignore_conflicts=True)
            masks = MaskSet.objects.filter(mural__in=some, name__in=names.values())
            ids = {(mural, name): pk for mural, name, pk in masks.values_list("mural", "name", "pk")}
            wanted = [Assignment(mask_set_id=ids[mural.pk, names[user]], user=user) for mural, user in pairs]
            Assignment.objects.bulk_create(wanted, ignore_conflicts=True)
            stored = cls.objects.filter(mask_set__in=masks, user__in=users).select_related("user", "mask_set__owner")
            found = {(each.mask_set_id, each.user_id): each for each in stored.order_by()}
            given += [found[each.mask_set_id, each.user_id] for each in wanted]
        return given

    @classmethod
    def queue(cls, user: User) -> models.QuerySet["Assignment"]:
        """What waits for this person: masks sent back first, then the oldest."""
        murals = Mural.visible_to(user).exclude(working_copy="")
        waiting = cls.objects.filter(user=user, mask_set__status__in=TO_DO, mask_set__mural__in=murals)
        return waiting.order_by("mask_set__status", "created_at", "mask_set__mural__title")


class Comment(Record):
    mask_set = models.ForeignKey(MaskSet, models.CASCADE, related_name="comments")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    # The pixel that it is pinned to.
    x = models.PositiveIntegerField()
    y = models.PositiveIntegerField()
    text = models.TextField(max_length=2000)
    resolved = models.BooleanField(default=False)

    class Meta:
        ordering = ["created_at"]


def waiting_for(user: User, collection: Collection) -> list[MaskSet]:
    """This person's queue, and then for a curator whatever has been submitted."""
    queue = Assignment.queue(user).filter(mask_set__mural__collection=collection).select_related("mask_set__mural")
    curated = collection.live_murals().filter(collection__in=teams_of(user, Role.CURATOR))
    submitted = MaskSet.objects.filter(mural__in=curated, status=Status.SUBMITTED).select_related("mural")
    return [assignment.mask_set for assignment in queue] + list(submitted.order_by("mural__title", "created_at"))
