from django.urls import path

from inpaint_app.gallery.iiif import views

IMAGE = "image/<uuid:pk>-<slug:style>"

urlpatterns = [
    path(IMAGE, views.base, name="iiif-image"),
    path(f"{IMAGE}/info.json", views.information),
    path(f"{IMAGE}/<region>/<size>/<rotation>/<name>", views.pixels),
    path("murals/<uuid:pk>/manifest", views.manifest, name="iiif-manifest"),
    path("murals/<uuid:pk>/damage", views.damage, name="iiif-damage"),
    path("collections", views.collections, name="iiif-collections"),
    path("collections/<uuid:pk>", views.collection, name="iiif-collection"),
]
