from collections.abc import Mapping
from typing import Any

from django.conf import settings
from django.contrib import auth
from django.contrib.sessions.backends.db import SessionStore
from django.http import HttpRequest
from django.http.cookie import parse_cookie
from django.utils.translation import gettext as _
from drf_spectacular.authentication import BasicScheme
from rest_framework import authentication, exceptions

from muralsite.accounts.guesses import TooManyGuesses, guessing
from muralsite.accounts.models import Token, User


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := Token.holder(key):
            return user, None
        raise exceptions.AuthenticationFailed(_("This token is unknown or has been revoked."))


class BasicAuthentication(authentication.BasicAuthentication):
    def authenticate_credentials(self, userid: str, password: str, request: Any = None) -> tuple[Any, Any]:
        # PostgreSQL cannot even look for such a name.
        if "\0" in userid:
            raise exceptions.AuthenticationFailed
        try:
            with guessing(request, userid):
                return super().authenticate_credentials(userid, password, request)
        except TooManyGuesses as refusal:
            throttled = exceptions.Throttled(detail=str(refusal))
            # Set afterwards, or DRF would add a second sentence about it.
            vars(throttled)["wait"] = refusal.seconds
            raise throttled from None


class _DocumentedBasic(BasicScheme):
    target_class = f"{__name__}.BasicAuthentication"


def token_in(headers: Mapping[str, str]) -> str:
    scheme, _space, secret = headers.get("authorization", "").partition(" ")
    return secret.strip() if scheme.lower() == "token" else ""


def sender_of(headers: Mapping[str, str]) -> User | None:
    """Whose token or session these headers carry at this moment, for code that runs before any middleware."""
    if secret := token_in(headers):
        return Token.holder(secret)
    request = HttpRequest()
    request.session = SessionStore(parse_cookie(headers.get("cookie", "")).get(settings.SESSION_COOKIE_NAME))
    return user if isinstance(user := auth.get_user(request), User) else None
