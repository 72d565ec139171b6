"""What the members' routes and the public ones share."""

from django.http import StreamingHttpResponse
from drf_spectacular.utils import OpenApiParameter
from rest_framework import serializers
from rest_framework.request import Request

from inpaint_app.gallery.exports import FORMS, export, export_name
from inpaint_app.gallery.pictures import RESTORED, STYLES, Picture
from inpaint_app.models import Restoration
from muralsite.api import validated
from muralsite.http import attachment

EXPORT_PATH = f"export/(?P<form>{'|'.join(FORMS)})"
STYLE = OpenApiParameter("style", enum=list(STYLES), default=RESTORED)
PNG = {(200, "image/png"): bytes}


class StyleSerializer(serializers.Serializer):
    style = serializers.ChoiceField(list(STYLES), default=RESTORED)  # type: ignore[assignment]


class LossSerializer(serializers.Serializer):
    number = serializers.IntegerField()
    box = serializers.ListField(child=serializers.IntegerField(), help_text="Left, top, width and height.")
    pixels = serializers.IntegerField()
    filled = serializers.IntegerField(help_text="How many of those pixels this version fills.")
    version = serializers.UUIDField(source="source.pk", allow_null=True, help_text="Whose fill it has.")


def exported(request: Request, version: Restoration, form: str, halvings: int = 0) -> StreamingHttpResponse:
    picture = Picture.of(version, validated(StyleSerializer, request.query_params)["style"])
    file, suffix = export(picture, form, halvings)
    return attachment(file, export_name(picture, form, suffix))
