from typing import Any

from django.contrib.auth import forms
from django.core.exceptions import ValidationError
from django.http import HttpRequest

from muralsite.accounts.guesses import TooManyGuesses, guessing
from muralsite.accounts.models import User


class JoinForm(forms.UserCreationForm):
    class Meta:
        model = User
        fields = ["username"]


class SignInForm(forms.AuthenticationForm):
    request: HttpRequest
    # Seconds until another try is allowed, if this one was not.
    wait = 0

    def clean(self) -> dict[str, Any]:
        if self.errors:
            return self.cleaned_data
        try:
            with guessing(self.request, self.cleaned_data["username"]):
                return super().clean()
        except TooManyGuesses as refusal:
            self.wait = refusal.seconds
            raise ValidationError(str(refusal)) from None


class PasswordForm(forms.PasswordChangeForm):
    """Someone at a browser that was left signed in could otherwise guess here."""

    def __init__(self, request: HttpRequest, **options: Any) -> None:
        super().__init__(**options)
        self.request = request

    def clean_old_password(self) -> str:
        try:
            with guessing(self.request, self.user.get_username()):
                return super().clean_old_password()
        except TooManyGuesses as refusal:
            raise ValidationError(str(refusal)) from None
