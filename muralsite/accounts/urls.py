from django.contrib.auth import views as auth
from django.urls import path
from rest_framework.routers import SimpleRouter

from muralsite.accounts import api, views

router = SimpleRouter()
router.register("api/tokens", api.Tokens)
router.register("api/invitations", api.Invitations)
router.register("api/members", api.Members)
router.register("api/people", api.People)

urlpatterns = [
    path("sign-in/", views.SignIn.as_view(), name="login"),
    path("sign-out/", auth.LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", views.join, name="join"),
    path("account/", views.account, name="account"),
    path("account/password/", views.ChangePassword.as_view(), name="password"),
    *router.urls,
]
