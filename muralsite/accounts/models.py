import hashlib
import secrets
from datetime import timedelta
from typing import Any

from django.contrib.auth.models import AbstractUser, AnonymousUser
from django.core.exceptions import PermissionDenied
from django.db import models, transaction
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from muralsite.errors import Refusal
from muralsite.records import Discardable, Record

INVITATION_LIFE = timedelta(days=7)


def digest(secret: str) -> str:
    """Links and tokens are stored hashed, so a copy of the database opens no door."""
    return hashlib.sha256(secret.encode()).hexdigest()


class Role(models.TextChoices):
    ANNOTATOR = "annotator", _("Annotator")
    CURATOR = "curator", _("Curator")
    # Of the whole site, so never held through a membership.
    ADMINISTRATOR = "administrator", _("Administrator")


class User(Record, AbstractUser):
    """`is_superuser` marks an administrator."""

    closings = models.PositiveIntegerField(default=0, help_text="Counts the times that the account was closed.")

    class Meta:
        ordering = ["username"]

    @property
    def may_create_collections(self) -> bool:
        return self.is_superuser or self.memberships.filter(role=Role.CURATOR).exists()

    @transaction.atomic
    def change(self, *, active: bool, administrator: bool) -> None:
        """Whatever they hold, or have handed out, ends with the right that it came from."""
        links = Invitation.objects.filter(created_by=self, used_at=None)
        if not active:
            self.tokens.all().delete()
            links.delete()
            # Or their sessions would come back when the account does.
            self.closings += 1
        self.is_active, self.is_superuser = active, administrator
        self.save(update_fields=["is_active", "is_superuser", "closings"])
        if not administrator:
            links.exclude(team__in=teams_of(self, Role.CURATOR)).delete()

    def get_session_auth_hash(self) -> str:
        return super().get_session_auth_hash() + (f"-{self.closings}" if self.closings else "")


class Team(Record, Discardable):
    """People who share work. A collection is one; this much of it is all that accounts and jobs need."""

    name = models.CharField(max_length=200)

    def __str__(self) -> str:
        return self.name

    def is_curated_by(self, user: User | AnonymousUser) -> bool:
        return teams_of(user, Role.CURATOR).filter(pk=self.pk).exists()

    def require_curator(self, user: User | AnonymousUser) -> None:
        if not self.is_curated_by(user):
            raise PermissionDenied(_("Only this collection’s curators can do that."))


def teams_of(user: User | AnonymousUser, role: Role | None = None) -> models.QuerySet[Team]:
    """The one rule of privacy: every private query is narrowed to these."""
    if not user.is_active:
        return Team.objects.none()
    teams = Team.objects.filter(deleted_at=None)
    roles = [role] if role else Role.values
    return teams if user.is_superuser else teams.filter(memberships__user=user.pk, memberships__role__in=roles)


class Membership(Record):
    team = models.ForeignKey(Team, models.CASCADE, related_name="memberships")
    user = models.ForeignKey(User, models.CASCADE, related_name="memberships")
    role = models.CharField(max_length=20, choices=Role.choices[:2])

    class Meta:
        ordering = ["created_at"]
        constraints = [models.UniqueConstraint(fields=["team", "user"], name="one_membership_a_team")]

    @transaction.atomic
    def change(self, role: str | None) -> None:
        """Give another role, or with None leave the team. Links that an ex-curator made stop working."""
        if role != Role.CURATOR:
            self.team.invitations.filter(created_by=self.user, used_at=None).delete()
        if role is None:
            self.delete()
        else:
            self.role = role
            self.save(update_fields=["role"])


class Invitation(Record):
    """A link that works once."""

    digest = models.CharField(max_length=64, unique=True)
    team = models.ForeignKey(Team, models.CASCADE, null=True, related_name="invitations")
    role = models.CharField(max_length=20, choices=Role)
    created_by = models.ForeignKey(User, models.CASCADE, null=True, related_name="+")
    expires_at = models.DateTimeField()
    used_at = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-created_at"]
        constraints = [
            models.CheckConstraint(
                condition=Q(team=None, role=Role.ADMINISTRATOR) | Q(team__isnull=False) & ~Q(role=Role.ADMINISTRATOR),
                name="only_administrators_have_no_team",
            )
        ]

    @classmethod
    def issue(cls, **fields: Any) -> tuple["Invitation", str]:
        secret = secrets.token_urlsafe(32)
        return cls.objects.create(digest=digest(secret), expires_at=timezone.now() + INVITATION_LIFE, **fields), secret

    @classmethod
    def first_administrator(cls) -> str | None:
        """A fresh secret while the site has no administrator. It retires those printed by earlier starts."""
        cls.objects.filter(team=None, created_by=None, used_at=None).delete()
        if User.objects.filter(is_superuser=True, is_active=True).exists():
            return None
        return cls.issue(role=Role.ADMINISTRATOR)[1]

    @classmethod
    def usable(cls) -> models.QuerySet["Invitation"]:
        return cls.objects.filter(used_at=None, expires_at__gt=timezone.now(), team__deleted_at=None)

    @transaction.atomic
    def accept(self, user: User) -> None:
        # Conditional, so that two people who open one link cannot both get in.
        if not Invitation.objects.filter(pk=self.pk, used_at=None).update(used_at=timezone.now()):
            raise Refusal(_("This link has been used or has expired."))
        user.is_superuser |= self.team is None
        user.save()
        if self.team:
            membership, _new = self.team.memberships.get_or_create(user=user, defaults={"role": self.role})
            if self.role == Role.CURATOR:
                membership.change(self.role)


class Token(Record):
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=100)
    digest = models.CharField(max_length=64, unique=True)

    class Meta:
        ordering = ["-created_at"]

    @classmethod
    def issue(cls, user: User, name: str) -> tuple["Token", str]:
        secret = secrets.token_urlsafe(32)
        return cls.objects.create(user=user, name=name, digest=digest(secret)), secret

    @classmethod
    def holder(cls, secret: str) -> User | None:
        return User.objects.filter(tokens__digest=digest(secret), is_active=True).first()


class Guess(models.Model):
    """A wrong password, under a keyed hash of what it counts against. `guesses` writes and deletes them."""

    key = models.CharField(max_length=64, db_index=True)
    made_at = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return self.key
