import base64
from concurrent.futures import ThreadPoolExecutor
from threading import Barrier

import pytest
from django.db import connection
from django.db.models import F
from django.test import Client, RequestFactory

from muralsite.accounts import guesses
from muralsite.accounts.models import Guess, User

RIGHT = "ochre-and-lapis"


@pytest.fixture(autouse=True)
def admin(transactional_db, monkeypatch):
    monkeypatch.setattr(guesses, "FEW", 2)
    monkeypatch.setattr(guesses, "MANY", 4)
    return User.objects.create_superuser("admin", password=RIGHT)


def sign_in(password, address="192.0.2.1", name="admin", browser=None):
    return (browser or Client()).post("/sign-in/", {"username": name, "password": password}, REMOTE_ADDR=address)


def basic(password, name="admin"):
    header = "Basic " + base64.b64encode(f"{name}:{password}".encode()).decode()
    return Client().post("/api/tokens/", {"name": "x"}, headers={"Authorization": header}, REMOTE_ADDR="192.0.2.1")


@pytest.mark.parametrize("name", ["admin", "nobody"])
def test_the_page_and_the_api_share_one_count_which_does_not_tell_who_exists(name):
    assert (sign_in("a", name=name).status_code, basic("b", name).status_code) == (200, 401)
    for refused in (sign_in(RIGHT, name=name), basic(RIGHT, name)):
        assert refused.status_code == 429 and 800 < int(refused["Retry-After"]) <= 900
        assert b"Try again in 15 minutes" in refused.content
    assert basic("c", "nul\0").status_code == 401


def test_refused_tries_do_not_prolong_the_wait_and_right_ones_are_not_counted():
    assert [sign_in("wrong").status_code for _try in range(4)] == [200, 200, 429, 429]
    assert Guess.objects.count() == 2 * 3
    Guess.objects.update(made_at=F("made_at") - guesses.WINDOW)
    assert [sign_in(RIGHT).status_code for _try in range(3)] == [302] * 3 and not Guess.objects.exists()


def test_strangers_cannot_lock_an_administrator_out(admin):
    known = Client()
    sign_in(RIGHT, browser=known)
    known.post("/sign-out/")
    # One IPv6 network is one place.
    assert [sign_in("wrong", f"2001:db8::{host}").status_code for host in range(3)] == [200, 200, 429]
    assert sign_in(RIGHT, "192.0.2.2").status_code == 302
    assert [sign_in("wrong", f"192.0.2.{host}").status_code for host in (3, 4, 5)] == [200, 200, 429]
    assert sign_in(RIGHT, "2001:db8::1", browser=known).status_code == 302
    admin.set_password("set by changepassword")
    admin.save()
    assert sign_in("set by changepassword", "192.0.2.6").status_code == 302
    # A browser is known only by the present password.
    assert [sign_in("wrong", "192.0.2.7", browser=each).status_code for each in (None, None, known)] == [200, 200, 429]


def test_one_place_cannot_try_every_name_nor_use_its_own_cookie_for_another():
    User.objects.create_user("member", password=RIGHT)
    sign_in(RIGHT, name="member", browser=(browser := Client()))
    assert [sign_in("wrong", name=f"name{each}").status_code for each in range(5)] == [200] * 4 + [429]
    assert sign_in(RIGHT, browser=browser).status_code == 429
    assert not any(secret in str(list(Guess.objects.values())) for secret in ("192.0", "name"))


def test_the_old_password_cannot_be_guessed_at_an_open_browser():
    sign_in(RIGHT, browser=(browser := Client()))
    new = dict.fromkeys(["new_password1", "new_password2"], "malachite-green")
    pages = [browser.post("/account/password/", {"old_password": old, **new}) for old in ("a", "b", RIGHT)]
    assert b"Too many wrong passwords" in pages[-1].content and User.objects.get().check_password(RIGHT)


def test_tries_sent_at_once_on_separate_connections_do_not_outrun_the_count():
    together, checked = Barrier(8), []

    def guess(_number):
        together.wait()
        with pytest.raises((guesses.TooManyGuesses, KeyError)), guesses.guessing(RequestFactory().post("/"), "admin"):
            checked.append(1)
            raise KeyError
        connection.close()

    list(ThreadPoolExecutor(8).map(guess, range(8)))
    assert len(checked) <= guesses.FEW
