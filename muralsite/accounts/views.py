from contextlib import suppress

from django.contrib.auth import login
from django.contrib.auth.decorators import login_not_required
from django.contrib.auth.forms import UserCreationForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render
from django.views.decorators.cache import never_cache

from muralsite.accounts.models import Invitation, User, digest
from muralsite.errors import Refusal


class JoinForm(UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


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
            return redirect("collection", invitation.team_id) if invitation.team_id else redirect("home")
    return render(request, "accounts/link_gone.html", status=404)


def account(request: HttpRequest) -> HttpResponse:
    invitations = Invitation.usable().filter(team=None) if request.user.is_superuser else None
    return render(request, "accounts/account.html", {"invitations": invitations})
