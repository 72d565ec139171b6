from contextlib import suppress
from typing import Any

from django.contrib.auth import login, views
from django.contrib.auth.decorators import login_not_required
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.urls import reverse_lazy
from django.views.decorators.cache import never_cache

from muralsite.accounts.forms import JoinForm, PasswordForm, SignInForm
from muralsite.accounts.guesses import remember_browser
from muralsite.accounts.models import Invitation, User, digest
from muralsite.errors import Refusal


class SignIn(views.LoginView):
    template_name = "accounts/login.html"
    form_class = SignInForm

    def form_valid(self, form: Any) -> HttpResponse:
        remember_browser(response := super().form_valid(form), form.get_user())
        return response

    def form_invalid(self, form: Any) -> HttpResponse:
        response = super().form_invalid(form)
        if form.wait:
            response.status_code, response["Retry-After"] = 429, form.wait
        return response


class ChangePassword(views.PasswordChangeView):
    template_name = "accounts/password.html"
    form_class = PasswordForm
    success_url = reverse_lazy("account")

    def get_form_kwargs(self) -> dict[str, Any]:
        return super().get_form_kwargs() | {"request": self.request}

    def form_valid(self, form: Any) -> HttpResponse:
        remember_browser(response := super().form_valid(form), form.user)
        return response


@login_not_required
@never_cache
def join(request: HttpRequest, secret: str) -> HttpResponse:
    """Opening the link uses nothing up, since chat programs fetch links to preview them."""
    if invitation := Invitation.usable().filter(digest=digest(secret)).first():
        form = JoinForm(request.POST if request.method == "POST" else None)
        if request.method != "POST" or not (request.user.is_authenticated or form.is_valid()):
            return render(request, "accounts/join.html", {"invitation": invitation, "form": form})
        user = request.user if isinstance(request.user, User) else form.save(commit=False)
        with suppress(Refusal):
            invitation.accept(user)
            login(request, user)
            response = redirect("collection", invitation.team_id) if invitation.team_id else redirect("home")
            remember_browser(response, user)
            return response
    return render(request, "accounts/link_gone.html", status=404)


def account(request: HttpRequest) -> HttpResponse:
    context = {"invitations": Invitation.usable().filter(team=None), "people": User.objects.all()}
    return render(request, "accounts/account.html", context if request.user.is_superuser else {})
