from django.contrib.auth.decorators import login_not_required
from django.urls import include, path
from django.views.i18n import JavaScriptCatalog
from drf_spectacular.views import SpectacularSwaggerSplitView

from muralsite.schema import schema

urlpatterns = [
    path("", include("muralsite.accounts.urls")),
    path("", include("muralsite.jobs.urls")),
    path("", include("muralsite.operations.urls")),
    path("", include("annotations.urls")),
    path("", include("inpaint_app.gallery.urls")),
    path("", include("inpaint_app.urls")),
    path("", include("inpaint_app.preview.urls")),
    path("", include("inpaint_app.tuning.urls")),
    path("", include("inpaint_app.detection.urls")),
    path("", include("inpaint_app.lab.urls")),
    path("", include("inpaint_app.review.urls")),
    path("api/schema/", schema, name="schema"),
    path("api/", SpectacularSwaggerSplitView.as_view(template_name="api.html"), name="api-docs"),
    path("translations.js", login_not_required(JavaScriptCatalog.as_view()), name="translations"),
]
