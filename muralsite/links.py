from django.conf import settings
from django.http import HttpRequest


def absolute(request: HttpRequest, path: str) -> str:
    """A link to send to someone else, so at the site's public address even if this visitor came by another."""
    return settings.SITE_URL + path if settings.SITE_URL else request.build_absolute_uri(path)
