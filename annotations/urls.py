from django.urls import path
from rest_framework.routers import SimpleRouter

from annotations import views
from annotations.api.collections import Collections
from annotations.api.masks import Masks
from annotations.api.murals import Murals

router = SimpleRouter()
router.register("api/collections", Collections)
router.register("api/murals", Murals)
router.register("api/murals", Masks, basename="mask")

urlpatterns = [path("murals/<uuid:pk>/mask/", views.editor, name="editor"), *router.urls]
