from django.urls import path
from rest_framework.routers import SimpleRouter

from inpaint_app.lab import views
from inpaint_app.lab.api import damage, runs

router = SimpleRouter()
router.register("api/damage-samples", damage.DamageSamples, basename="damage-sample")
router.register("api/damaged-copies", damage.DamagedCopies, basename="damaged-copy")
router.register("api/experiments", runs.Experiments, basename="experiment")
router.register("api/realism-reports", runs.RealismReports, basename="realism")
router.register("api/datasets", runs.Datasets, basename="dataset")

urlpatterns = [
    path("collections/<uuid:pk>/lab/", views.lab, name="lab"),
    path("experiments/<uuid:pk>/", views.experiment, name="experiment"),
    path("murals/<uuid:pk>/damage/", views.damage, name="simulate"),
    *router.urls,
]
