from django.urls import path
from rest_framework.routers import SimpleRouter

from inpaint_app.review import views
from inpaint_app.review.api import Crops, Studies
from inpaint_app.review.volunteer_api import Raters

router = SimpleRouter()
router.register("api/studies", Studies)
router.register("api/study-crops", Crops)
router.register("api/raters", Raters)

urlpatterns = [
    path("studies/<uuid:pk>/", views.study, name="study"),
    path("studies/<uuid:pk>/preview/", views.preview, name="study-preview"),
    path("rate/<slug:key>/", views.rate, name="rate"),
    *router.urls,
]
