from django.urls import path
from rest_framework.routers import SimpleRouter

from annotations import views
from annotations.api.classes import DamageClasses
from annotations.api.collections import Collections
from annotations.api.condition import CollectionCondition, MuralCondition
from annotations.api.exchange import CollectionExchange, MuralExchange
from annotations.api.masks import Masks
from annotations.api.murals import Murals
from annotations.api.references import References
from annotations.api.teamwork import Assignments, Comments, Review
from annotations.api.uploads import Uploads

router = SimpleRouter()
router.register("api/collections", Collections)
router.register("api/collections", CollectionExchange, basename="masks")
router.register("api/collections", CollectionCondition, basename="collection-survey")
router.register("api/murals", Murals)
router.register("api/murals", Masks, basename="mask")
router.register("api/murals", MuralExchange, basename="exchange")
router.register("api/murals", Review, basename="review")
router.register("api/murals", MuralCondition, basename="survey")
router.register("api/classes", DamageClasses)
router.register("api/assignments", Assignments)
router.register("api/comments", Comments)
router.register("api/references", References)
router.register("api/uploads", Uploads)

urlpatterns = [
    path("murals/<uuid:pk>/mask/", views.editor, name="editor"),
    path("murals/<uuid:pk>/condition/", views.mural_report, name="mural-report"),
    path("references/<uuid:pk>/", views.align, name="align"),
    path("collections/<uuid:pk>/classes/", views.classes, name="classes"),
    path("collections/<uuid:pk>/condition/", views.collection_report, name="collection-report"),
    path("collections/<uuid:pk>/work/", views.work, name="work"),
    path("collections/<uuid:pk>/next/", views.next_mask, name="next-mask"),
    *router.urls,
]
