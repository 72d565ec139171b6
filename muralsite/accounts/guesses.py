"""Slows the guessing of passwords. The counts are rows, so every web process shares them."""

import math
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta
from typing import Any

from django.conf import settings
from django.http import HttpRequest, HttpResponseBase
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.translation import ngettext

from muralsite.accounts.models import Guess, User
from muralsite.addresses import network_of

WINDOW = timedelta(minutes=15)
# Wrong passwords in that time: for one name from one place or known browser, and for one name or one place in all.
FEW, MANY = 10, 100
KNOWN, KNOWN_FOR = "muralsite_known", timedelta(days=365)


class TooManyGuesses(Exception):
    def __init__(self, wait: timedelta) -> None:
        self.seconds = max(1, math.ceil(wait.total_seconds()))
        minutes = math.ceil(self.seconds / 60)
        message = ngettext(
            "Too many wrong passwords. Try again in %d minute, or in a browser where you have signed in before.",
            "Too many wrong passwords. Try again in %d minutes, or in a browser where you have signed in before.",
            minutes,
        )
        super().__init__(message % minutes)


def remember_browser(response: HttpResponseBase, user: User) -> None:
    """It then has a count of its own, which no stranger can use up."""
    options: dict[str, Any] = {"httponly": True, "samesite": "Lax", "secure": settings.SESSION_COOKIE_SECURE}
    # Signed for this password only, or whoever knew an old one could have laid in a stock of counts.
    response.set_signed_cookie(KNOWN, secrets.token_hex(8), user.password, max_age=KNOWN_FOR, **options)


def _key(*parts: object) -> str:
    return salted_hmac(__name__, ascii(parts), algorithm="sha256").hexdigest()


def _allowances(request: HttpRequest, username: str) -> dict[str, int]:
    user = User.objects.filter(username=username).first()
    # With the password's hash, so that setting a new one clears the name's counts.
    name = username, user and user.password
    if user and (browser := request.get_signed_cookie(KNOWN, None, user.password, KNOWN_FOR)):
        return {_key(name, "browser", browser): FEW}
    # Twenty bits, which thousands of addresses share: even with the secret key, no row gives one away.
    place = _key(network_of(request.META.get("REMOTE_ADDR", "")))[:5]
    return {_key(name, place): FEW, _key(name): MANY, _key(place): MANY}


def _check(allowances: dict[str, int], own: list[Any]) -> None:
    since, ends = timezone.now() - WINDOW, list[datetime]()
    for key, most in allowances.items():
        recent = Guess.objects.filter(key=key, made_at__gt=since).exclude(pk__in=own).order_by("-made_at")
        ends += recent.values_list("made_at", flat=True)[most - 1 : most]
    if ends:
        Guess.objects.filter(pk__in=own).delete()
        raise TooManyGuesses(max(ends) - since)


@contextmanager
def guessing(request: HttpRequest, username: str) -> Iterator[None]:
    """Around the check of a password, which raises if it is wrong. A refused try is not counted."""
    allowances = _allowances(request, username)
    # First without writing, so that a flood holds up no vote or stroke.
    _check(allowances, [])
    Guess.objects.filter(made_at__lte=timezone.now() - WINDOW).delete()
    # Counted before the password is checked, or many tries sent at once would all get through.
    own = [guess.pk for guess in Guess.objects.bulk_create(Guess(key=key) for key in allowances)]
    _check(allowances, own)
    yield
    Guess.objects.filter(pk__in=own).delete()
