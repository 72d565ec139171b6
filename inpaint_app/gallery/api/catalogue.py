from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import HttpResponse, StreamingHttpResponse
from django.utils import timezone
from django.utils.translation import gettext as _
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import serializers, viewsets
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.api.access import curated
from annotations.api.base import CollectionRoutes
from annotations.api.murals import FILE
from annotations.models import Mural
from inpaint_app.api import method_asked
from inpaint_app.engine.methods.registry import DEFAULT_METHOD
from inpaint_app.gallery import catalogue, spreadsheet
from inpaint_app.gallery.api.publishing import TermsSerializer
from inpaint_app.gallery.bag import bag, folder_name
from inpaint_app.gallery.indexing import current_entry, refresh
from inpaint_app.gallery.models import Entry, Exhibit
from inpaint_app.gallery.models.catalogue import FIELDS
from inpaint_app.gallery.search import Search, in_state
from inpaint_app.models import Restoration
from inpaint_app.tuning import methods
from muralsite.api import caller, narrowed, validated
from muralsite.errors import Refusal
from muralsite.http import disposition, streamed

SEARCH = [OpenApiParameter(name, description=str(field.label)) for name, field in Search({}).fields.items()]


class TagsField(serializers.ListField):
    """A list, or one string with commas or semicolons between them."""

    def __init__(self, **options: Any) -> None:
        child = serializers.CharField(max_length=spreadsheet.LONGEST["tags"], allow_blank=True)
        super().__init__(child=child, required=False, max_length=100, **options)

    def to_internal_value(self, data: Any) -> Any:
        return super().to_internal_value([data] if isinstance(data, str) else data)


class FieldsSerializer(serializers.ModelSerializer):
    tags = TagsField()

    class Meta:
        model = Entry
        fields = list(FIELDS)


class EntrySerializer(FieldsSerializer):
    mural = serializers.UUIDField(source="mural_id", read_only=True)
    title = serializers.CharField(source="mural.title", max_length=255, required=False)
    record = serializers.UUIDField(
        source="record_id", allow_null=True, required=False, help_text="The restoration that is its version of record."
    )

    class Meta(FieldsSerializer.Meta):
        fields = ["mural", "title", *FIELDS, "record", "damaged"]
        read_only_fields = ["damaged"]


class SelectionSerializer(serializers.Serializer):
    murals = serializers.ListField(child=serializers.UUIDField(), required=False, max_length=1000)
    all = serializers.BooleanField(default=False, help_text="Instead: every mural that the query string finds.")


class BulkEditSerializer(SelectionSerializer, FieldsSerializer):
    add_tags = TagsField()
    remove_tags = TagsField()

    class Meta(FieldsSerializer.Meta):
        fields = ["murals", "all", *FIELDS, "add_tags", "remove_tags"]


class BulkPublishSerializer(SelectionSerializer, TermsSerializer):
    pass


class SheetSerializer(serializers.Serializer):
    file = serializers.FileField()
    encoding = serializers.ChoiceField(list(spreadsheet.ENCODINGS), default="", allow_blank=True)


class RestoreAllSerializer(serializers.Serializer):
    method = serializers.CharField(default=DEFAULT_METHOD)


class OutcomeSerializer(serializers.Serializer):
    count = serializers.IntegerField(help_text="How many murals it changed.")
    notes = serializers.ListField(child=serializers.CharField(), default=list, help_text="What it passed over.")


def _outcome(count: int, notes: list[str] | None = None) -> Response:
    return Response({"count": count, "notes": notes or []})


def _found(request: Request, murals: QuerySet[Mural]) -> QuerySet[Mural]:
    search = Search(request.query_params)
    if not search.is_valid():
        raise serializers.ValidationError(dict(search.errors))
    refresh()
    return search.murals(murals)


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("collection"), *SEARCH]))
class Entries(viewsets.GenericViewSet):
    """The catalogue. An entry has its mural's id."""

    serializer_class = EntrySerializer
    queryset = Mural.objects.none()

    def get_queryset(self) -> QuerySet[Mural]:
        return narrowed(Mural.visible_to(self.request.user), self.request, collection="collection")

    def list(self, request: Request) -> Response:
        page = self.paginate_queryset(_found(request, self.get_queryset()).prefetch_related("entry")) or []
        return self.get_paginated_response(EntrySerializer([mural.entry for mural in page], many=True).data)

    def retrieve(self, request: Request, pk: str) -> Response:
        return Response(EntrySerializer(current_entry(self.get_object())).data)

    @transaction.atomic
    def partial_update(self, request: Request, pk: str) -> Response:
        mural = self.get_object()
        mural.collection.require_curator(request.user)
        given = validated(EntrySerializer, request.data)
        if "record_id" in given:
            record = given.pop("record_id")
            if record and not Restoration.finished().filter(mural=mural, pk=record).exists():
                raise Refusal(_("The version of record must be a finished restoration of this mural."))
            Entry.objects.filter(mural=mural).update(record=record)
        catalogue.edit({mural.pk: given.pop("mural", {}) | given})
        return self.retrieve(request, pk)

    @extend_schema(responses=dict, parameters=[OpenApiParameter("collection")])
    @action(detail=False)
    def values(self, request: Request) -> Response:
        """The commonest values of each field."""
        return Response(catalogue.suggestions(self.get_queryset()))


def _bulk(name: str, request: Any) -> Any:
    route = action(detail=True, methods=["post"], url_path=f"catalogue/{name}", url_name=name)
    return lambda view: extend_schema(request=request, responses=OutcomeSerializer, parameters=SEARCH)(route(view))


class Curation(CollectionRoutes):
    def chosen(self, serializer: type[SelectionSerializer]) -> tuple[QuerySet[Mural], dict[str, Any]]:
        """The murals to act on, and the rest of what was sent."""
        murals = curated(self.request, self.kwargs["pk"]).live_murals()
        given = validated(serializer, self.request.data)
        ids, every = given.pop("murals", None), given.pop("all")
        if every == bool(ids):
            raise Refusal(_("Choose some murals, or all that the search finds."))
        if ids and murals.filter(pk__in=ids).count() < len(set(ids)):
            raise Refusal(_("One of those murals is not in this collection."))
        return murals.filter(pk__in=ids) if ids else _found(self.request, murals), given

    @_bulk("edit", BulkEditSerializer)
    def edit(self, request: Request, pk: str) -> Response:
        """Set the fields that are given, on every mural chosen."""
        murals, fields = self.chosen(BulkEditSerializer)
        tags = fields.pop("add_tags", []), fields.pop("remove_tags", [])
        return _outcome(catalogue.edit(dict.fromkeys(murals.values_list("pk", flat=True), fields), *tags))

    @_bulk("publish", BulkPublishSerializer)
    def publish(self, request: Request, pk: str) -> Response:
        """Publish each one's version of record, or else its newest. One that has a pinned version keeps it."""
        murals, terms = self.chosen(BulkPublishSerializer)
        asked, count = murals.count(), catalogue.publish(self.get_object(), murals, **terms)
        note = _("Not published, because they have not been restored: %(count)d.") % {"count": asked - count}
        return _outcome(count, [note] * (asked > count))

    @_bulk("unpublish", SelectionSerializer)
    def unpublish(self, request: Request, pk: str) -> Response:
        return _outcome(Exhibit.objects.filter(mural__in=self.chosen(SelectionSerializer)[0]).delete()[0])

    @_bulk("delete", SelectionSerializer)
    def discard(self, request: Request, pk: str) -> Response:
        """Move them to the bin."""
        return _outcome(self.chosen(SelectionSerializer)[0].update(deleted_at=timezone.now()))

    @extend_schema(responses={(200, "text/csv"): str}, parameters=SEARCH)
    @action(detail=True, url_path="catalogue/csv", parser_classes=[MultiPartParser])
    def sheet(self, request: Request, pk: str) -> HttpResponse:
        collection = self.get_object()
        headers = {"Content-Disposition": disposition(f"{collection.name}.csv")}
        content = spreadsheet.write_catalogue(_found(request, collection.live_murals()))
        return HttpResponse(content, "text/csv; charset=utf-8", headers=headers)

    @extend_schema(request=SheetSerializer, responses=OutcomeSerializer)
    @sheet.mapping.post
    def take_sheet(self, request: Request, pk: str) -> Response:
        """Every row is applied, or none."""
        murals, given = curated(request, pk).live_murals(), validated(SheetSerializer, request.data)
        if given["file"].size > spreadsheet.MOST_BYTES:
            raise Refusal(_("That file is too large to be a catalogue."))
        reading = spreadsheet.read_catalogue(given["file"].read(), murals, given["encoding"])
        notes = [_("The column “%(name)s” was left out.") % {"name": name} for name in reading.ignored]
        return _outcome(catalogue.edit(reading.changes), notes)

    @extend_schema(responses=dict)
    @action(detail=True)
    def dashboard(self, request: Request, pk: str) -> Response:
        """How many murals are in each state. One mural can be in several."""
        collection = self.get_object()
        refresh()
        return Response(catalogue.dashboard(collection))

    @extend_schema(request=RestoreAllSerializer, responses=OutcomeSerializer)
    @action(detail=True, methods=["post"], url_path="restore-approved")
    def restore_approved(self, request: Request, pk: str) -> Response:
        """Queue a restoration of every approved mask that has none."""
        collection, given = curated(request, pk), validated(RestoreAllSerializer, request.data)
        refresh()
        method, count, notes = method_asked(collection.pk, given["method"]), 0, []
        for mural in collection.live_murals().filter(in_state("waiting")):
            try:
                methods.request(mural, caller(request), method)
                count += 1
            except Refusal as refusal:
                notes.append(f"{mural.title}: {refusal}")
        return _outcome(count, notes)

    @extend_schema(responses=FILE)
    @action(detail=True)
    def bag(self, request: Request, pk: str) -> StreamingHttpResponse:
        """The collection as a zipped BagIt bag: originals, masks, fills, masters, provenance and the catalogue."""
        collection = self.get_object()
        return streamed(bag(collection), f"{folder_name(collection.name)}.zip")
