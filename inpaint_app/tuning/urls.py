from django.urls import path
from rest_framework.routers import SimpleRouter

from inpaint_app.tuning import api, views

router = SimpleRouter()
router.register("api/models", api.OwnModels, basename="model")

urlpatterns = [
    path("collections/<uuid:pk>/models/", views.models, name="models"),
    path("models/<uuid:pk>/", views.model, name="model"),
    *router.urls,
]
