"""What all of the API shares."""

import errno
import io
import logging
import uuid
from typing import TYPE_CHECKING, Any

from django.conf import settings
from django.core.exceptions import RequestDataTooBig, TooManyFieldsSent, TooManyFilesSent
from django.db.models import QuerySet
from django.utils.translation import gettext as _
from rest_framework import negotiation, parsers, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from muralsite.errors import NoRoom, Refusal
from muralsite.outages import DATABASE_AWAY, is_database_away, is_disk_full

if TYPE_CHECKING:
    from muralsite.accounts.models import User

# About a million runs of a stroke. Parsed, JSON can take twenty times its size.
MOST_JSON = 16 * 2**20
logger = logging.getLogger(__name__)


def exception_handler(error: Exception, context: dict[str, Any]) -> Response | None:
    # DRF's views import this module while they load.
    from rest_framework import views

    if isinstance(error, Refusal):
        return Response({"detail": str(error)}, 507 if isinstance(error, NoRoom) else 400)
    if isinstance(error, RequestDataTooBig):
        json = context["request"].content_type.startswith(BoundedJSON.media_type)
        most = (MOST_JSON if json else settings.DATA_UPLOAD_MAX_MEMORY_SIZE or 0) // 2**20
        return Response({"detail": _("The request is over %d MB. Send it in parts.") % most}, 413)
    if isinstance(error, TooManyFieldsSent | TooManyFilesSent):
        return Response({"detail": _("The request has too many fields. Send a long list as JSON.")}, 400)
    if isinstance(error, RecursionError):
        return Response({"detail": _("The request is nested too deeply.")}, 400)
    if isinstance(error, OSError) and error.errno == errno.ENAMETOOLONG:
        return Response({"detail": _("The file’s name is too long.")}, 400)
    if is_disk_full(error):
        return Response({"detail": _("The server’s disk is full.")}, 507)
    if is_database_away(error):
        logger.error("The database did not answer", exc_info=error)
        return Response({"detail": DATABASE_AWAY}, 503)
    return views.exception_handler(error, context)


class BoundedJSON(parsers.JSONParser):
    def parse(self, stream: Any, media_type: Any = None, parser_context: Any = None) -> Any:
        if len(data := stream.read(MOST_JSON + 1)) > MOST_JSON:
            raise RequestDataTooBig
        return super().parse(io.BytesIO(data), media_type, parser_context)


class IgnoreAccept(negotiation.DefaultContentNegotiation):
    """A client that asks a tile's URL for an image should get one, not a 406."""

    def select_renderer(self, request: Request, renderers: Any, format_suffix: str | None = None) -> Any:
        return renderers[0], renderers[0].media_type


def validated(serializer: type[serializers.Serializer], data: Any) -> dict[str, Any]:
    checked = serializer(data=data)
    checked.is_valid(raise_exception=True)
    return checked.validated_data


def caller(request: Any) -> "User":
    """The signed-in user, whom the permission check has already demanded."""
    return request.user


def narrowed(queryset: QuerySet, request: Request, **lookups: str) -> QuerySet:
    """Apply those of the query parameters, each an id, that were given."""
    for parameter, lookup in lookups.items():
        if value := request.query_params.get(parameter):
            try:
                queryset = queryset.filter(**{lookup: uuid.UUID(value)})
            except ValueError:
                raise serializers.ValidationError({parameter: _("Must be an id.")}) from None
    return queryset
