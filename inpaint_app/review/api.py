"""The curator's side of a study."""

import io

import segno
from django.db.models import QuerySet
from django.http import HttpResponse
from django.template.loader import render_to_string
from django.utils.translation import gettext as _
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_view
from rest_framework import mixins, viewsets
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotations.imaging.arrays import png_bytes
from inpaint_app.review import drafting, exports, report
from inpaint_app.review.advice import outlook
from inpaint_app.review.links import volunteer_link
from inpaint_app.review.models import Crop, Study
from inpaint_app.review.paragraph import methods_paragraph
from inpaint_app.review.pictures import pair
from inpaint_app.review.results import Results
from inpaint_app.review.serializers import CropSerializer, OutlookSerializer, PictureSerializer, StudySerializer
from inpaint_app.review.volunteer_api import PNG
from muralsite.accounts.api import by_collection
from muralsite.api import caller, narrowed, validated
from muralsite.errors import Refusal
from muralsite.http import disposition

CSV, HTML, SVG = ({(200, kind): str} for kind in ("text/csv", "text/html", "image/svg+xml"))
CRITERION = OpenApiParameter("criterion", description="Its name. By default, the mean of all.")


@by_collection
class Studies(viewsets.ModelViewSet):
    """Blind rating studies of the collections that you curate. After the launch only `title` and `open` can change."""

    serializer_class = StudySerializer
    queryset = Study.objects.none()

    def get_queryset(self) -> QuerySet[Study]:
        mine = Study.visible_to(self.request.user).select_related("job").prefetch_related("restorations")
        return narrowed(mine, self.request, collection="collection")

    def perform_destroy(self, instance: Study) -> None:
        instance.discard()

    @extend_schema(responses=OutlookSerializer)
    @action(detail=True)
    def outlook(self, request: Request, pk: str) -> Response:
        """The expected length, and warnings of a weak design."""
        return Response(outlook(self.get_object()))

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def launch(self, request: Request, pk: str) -> Response:
        """Freeze the design. The study opens when its `job` is done."""
        drafting.launch(study := self.get_object())
        return Response(self.get_serializer(study).data)

    @extend_schema(request=None, responses={201: StudySerializer})
    @action(detail=True, methods=["post"])
    def copy(self, request: Request, pk: str) -> Response:
        """A draft with the same design and crops."""
        return Response(self.get_serializer(drafting.copy(self.get_object(), caller(request))).data, 201)

    @extend_schema(responses=SVG)
    @action(detail=True)
    def qr(self, request: Request, pk: str) -> HttpResponse:
        """The volunteers' link as a QR code."""
        code = segno.make(volunteer_link(request, self.get_object()), micro=False)
        code.save(file := io.BytesIO(), kind="svg", scale=12, light="white", omitsize=True)
        return HttpResponse(file.getvalue(), content_type="image/svg+xml")

    @extend_schema(responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def results(self, request: Request, pk: str) -> Response:
        """What `analyze_ratings --json` prints, with `metrics` and the `methods_paragraph`."""
        results = self._results()
        return Response(results.analysis | {"methods_paragraph": methods_paragraph(results)})

    @extend_schema(responses=CSV)
    @action(detail=True)
    def votes(self, request: Request, pk: str) -> HttpResponse:
        """One row for each score. Nothing in it identifies anyone."""
        return self._file(exports.votes_csv(self._results()), "votes.csv", "text/csv")

    @extend_schema(responses=CSV)
    @action(detail=True)
    def raters(self, request: Request, pk: str) -> HttpResponse:
        """One row for each volunteer, with Prolific's ids."""
        return self._file(exports.raters_csv(self._results()), "raters.csv", "text/csv")

    @extend_schema(parameters=[CRITERION], responses=OpenApiTypes.OBJECT)
    @action(detail=True)
    def sureal(self, request: Request, pk: str) -> HttpResponse:
        """The votes as a dataset for sureal."""
        return self._file(exports.sureal_json(self._results(), self._criterion()), "sureal.json", "application/json")

    @extend_schema(responses=HTML)
    @action(detail=True)
    def report(self, request: Request, pk: str) -> HttpResponse:
        """One file that needs no server."""
        page = render_to_string("review/report.html", report.context(self._results()))
        return self._file(page, "report.html", "text/html")

    @extend_schema(parameters=[CRITERION], responses=SVG)
    @action(detail=True)
    def figure(self, request: Request, pk: str) -> HttpResponse:
        """The plot of the methods' means."""
        shown, number = report.context(self._results()), self._criterion()
        criterion = shown["criteria"][0 if number is None else number - len(shown["study"].criteria)]
        drawing = render_to_string("review/forest.svg", shown | {"plot": criterion["methods_plot"], "alone": True})
        return self._file(drawing, "figure.svg", "image/svg+xml")

    def _results(self) -> Results:
        if not (study := self.get_object()).fingerprint:
            raise Refusal(_("This study has not opened yet, so it has no results."))
        return Results(study)

    def _criterion(self) -> int | None:
        names = [each["name"] for each in self.get_object().criteria]
        if not (asked := self.request.query_params.get("criterion")):
            return None
        if asked not in names:
            raise Refusal(_("This study’s criteria are: %(names)s.") % {"names": ", ".join(names)})
        return names.index(asked)

    def _file(self, text: str, name: str, content_type: str) -> HttpResponse:
        study = self.get_object()
        headers = {"Content-Disposition": disposition(f"{study.title}-{'simulated-' * study.simulated}{name}")}
        return HttpResponse(text.lstrip(), content_type=f"{content_type}; charset=utf-8", headers=headers)


@extend_schema_view(list=extend_schema(parameters=[OpenApiParameter("study")]))
class Crops(mixins.UpdateModelMixin, viewsets.ReadOnlyModelViewSet):
    """What a study shows of each mural. A draft's crops can be moved."""

    serializer_class = CropSerializer
    queryset = Crop.objects.none()

    def get_queryset(self) -> QuerySet[Crop]:
        mine = Crop.objects.filter(study__in=Study.visible_to(self.request.user))
        mine = mine.exclude(study__launched_at=None, mural__deleted_at__isnull=False)
        return narrowed(mine, self.request, study="study")

    @extend_schema(parameters=[PictureSerializer], responses=PNG)
    @action(detail=True)
    def picture(self, request: Request, pk: str) -> HttpResponse:
        """As a volunteer would see it: damaged on the left, and one version on the right."""
        picture = pair(self.get_object(), **validated(PictureSerializer, request.query_params))
        return HttpResponse(png_bytes(picture), content_type="image/png")
