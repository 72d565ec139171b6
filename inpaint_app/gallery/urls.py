from django.urls import path
from rest_framework.routers import SimpleRouter

from inpaint_app.gallery import api, public_views, views

router = SimpleRouter()
router.register("api/exhibits", api.Exhibits)
router.register("api/public/galleries", api.PublicGalleries)
router.register("api/public/exhibits", api.PublicExhibits, basename="public-exhibit")

urlpatterns = [
    path("", views.home, name="home"),
    path("collections/<uuid:pk>/", views.collection, name="collection"),
    path("murals/<uuid:pk>/", views.mural, name="mural"),
    path("gallery/", public_views.galleries, name="galleries"),
    path("gallery/<uuid:pk>/", public_views.gallery, name="gallery"),
    path("gallery/murals/<uuid:pk>/", public_views.exhibit, name="exhibit"),
    path("api/collections/<uuid:pk>/publication/", api.Publication.as_view(), name="publication"),
    *router.urls,
]
