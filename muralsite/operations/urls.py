from django.urls import path

from muralsite.operations import health, views

urlpatterns = [
    path("health/", views.health_of, {"names": health.CHECKS}),
    path("health/ready/", views.health_of, {"names": health.TO_SERVE}),
    path("health/live/", views.health_of, {"names": ()}),
    path("operations/", views.operations, name="operations"),
]
