from django.utils.translation import gettext as _
from rest_framework import authentication, exceptions

from muralsite.accounts.models import Token, User


class TokenAuthentication(authentication.TokenAuthentication):
    def authenticate_credentials(self, key: str) -> tuple[User, None]:
        if user := Token.holder(key):
            return user, None
        raise exceptions.AuthenticationFailed(_("This token is unknown or has been revoked."))
