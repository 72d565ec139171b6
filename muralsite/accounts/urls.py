from django.contrib.auth import views as auth
from django.urls import path, reverse_lazy
from rest_framework.routers import SimpleRouter

from muralsite.accounts import api, views

router = SimpleRouter()
router.register("api/tokens", api.Tokens)
router.register("api/invitations", api.Invitations)
router.register("api/members", api.Members)

change_password = auth.PasswordChangeView.as_view(
    template_name="accounts/password.html", success_url=reverse_lazy("account")
)
urlpatterns = [
    path("sign-in/", auth.LoginView.as_view(template_name="accounts/login.html"), name="login"),
    path("sign-out/", auth.LogoutView.as_view(), name="logout"),
    path("join/<str:secret>/", views.join, name="join"),
    path("account/", views.account, name="account"),
    path("account/password/", change_password, name="password"),
    *router.urls,
]
