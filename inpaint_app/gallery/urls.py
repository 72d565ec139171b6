from django.urls import include, path
from rest_framework.routers import SimpleRouter

from inpaint_app.gallery import public_views, views
from inpaint_app.gallery.api.bin import Bin
from inpaint_app.gallery.api.catalogue import Curation, Entries
from inpaint_app.gallery.api.public import PublicExhibits, PublicGalleries
from inpaint_app.gallery.api.publishing import Exhibits, Publication
from inpaint_app.gallery.api.versions import Versions

router = SimpleRouter()
router.register("api/catalogue", Entries, basename="entry")
router.register("api/collections", Curation, basename="curation")
router.register("api/restorations", Versions, basename="version")
router.register("api/exhibits", Exhibits)
router.register("api/public/galleries", PublicGalleries)
router.register("api/public/exhibits", PublicExhibits, basename="public-exhibit")

urlpatterns = [
    path("", views.home, name="home"),
    path("search/", views.search, name="search"),
    path("bin/", views.deleted, name="bin"),
    path("collections/<uuid:pk>/", views.collection, name="collection"),
    path("murals/<uuid:pk>/", views.mural, name="mural"),
    path("restorations/<uuid:pk>/", views.version, name="provenance"),
    path("gallery/", public_views.galleries, name="galleries"),
    path("gallery/<uuid:pk>/", public_views.gallery, name="gallery"),
    path("gallery/murals/<uuid:pk>/", public_views.exhibit, name="exhibit"),
    path("gallery/murals/<uuid:pk>/provenance/", public_views.exhibit_provenance, name="exhibit-provenance"),
    path("iiif/", include("inpaint_app.gallery.iiif.urls")),
    path("api/bin/", Bin.as_view(), name="bin-contents"),
    path("api/collections/<uuid:pk>/publication/", Publication.as_view(), name="publication"),
    *router.urls,
]
