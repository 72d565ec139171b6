from django.urls import path
from rest_framework.routers import SimpleRouter

from inpaint_app import api

router = SimpleRouter()
router.register("api/restorations", api.Restorations)

urlpatterns = [
    path("api/methods/", api.Methods.as_view()),
    path("api/workload/", api.Workload.as_view(), name="workload"),
    path("api/demo/", api.Demo.as_view(), name="demo"),
    *router.urls,
]
