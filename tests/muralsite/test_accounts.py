from datetime import timedelta

import pytest
from django.utils import timezone

from muralsite.accounts.models import Invitation, User
from tests.support.work import client_for

FORM = {"username": "newcomer", "password1": "ochre-and-lapis", "password2": "ochre-and-lapis"}


def invite(client, collection, role="annotator"):
    return client.post("/api/invitations/", {"collection": collection.pk, "role": role})


def join(link, client=None, **changes):
    return (client or client_for(None)).post(link, FORM | changes, format="multipart")


def test_the_first_link_makes_one_administrator_and_is_then_never_offered_again(db):
    stale, fresh = Invitation.first_administrator(), Invitation.first_administrator()
    assert join(f"/join/{stale}/").status_code == 404
    assert join(f"/join/{fresh}/").status_code == 302
    assert join(f"/join/{fresh}/", username="second").status_code == 404
    assert User.objects.get().is_superuser and Invitation.first_administrator() is None


def test_an_invitation_survives_a_preview_and_a_weak_password_and_then_works_once(curator, collection, visitor):
    link = invite(curator, collection).data["link"]
    assert visitor.get(link).status_code == 200
    assert b"too common" in join(link, password1="password", password2="password").content
    assert join(link).url == f"/collections/{collection.pk}/"
    assert collection.memberships.get(user__username="newcomer").role == "annotator"
    assert join(link, username="another").status_code == 404


def test_someone_with_an_account_joins_with_it_and_is_never_demoted(curator, outsider, collection):
    join(invite(curator, collection, "curator").data["link"], outsider)
    join(invite(curator, collection, "annotator").data["link"], outsider)
    assert collection.memberships.get(user=outsider.user).role == "curator"


@pytest.mark.parametrize("end", ["expired", "revoked", "inviter removed", "collection deleted"])
def test_an_ended_invitation_lets_nobody_in(curator, collection, end):
    invitation = invite(curator, collection).data
    if end == "expired":
        Invitation.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    elif end == "revoked":
        curator.delete(f"/api/invitations/{invitation['id']}/")
    elif end == "inviter removed":
        collection.memberships.get().change(None)
    else:
        collection.discard()
    assert join(invitation["link"]).status_code == 404


def test_nobody_invites_above_their_role(curator, annotator, outsider, collection):
    assert invite(curator, collection, "administrator").status_code == 403
    assert invite(annotator, collection).status_code == 403
    assert invite(outsider, collection).status_code == 404


def test_a_removed_member_loses_access_and_a_curator_cannot_orphan_a_collection(curator, annotator, collection):
    own, other = (collection.memberships.get(user=client.user).pk for client in (curator, annotator))
    assert annotator.patch(f"/api/members/{other}/", {"role": "curator"}).status_code == 403
    assert curator.delete(f"/api/members/{own}/").status_code == 400
    assert curator.delete(f"/api/members/{other}/").status_code == 204
    assert annotator.get(f"/api/collections/{collection.pk}/").status_code == 404


def test_a_token_is_shown_once_and_works_until_revoked(curator, visitor):
    token = curator.post("/api/tokens/", {"name": "script"}).data
    assert "token" not in curator.get("/api/tokens/").data["results"][0]
    visitor.credentials(HTTP_AUTHORIZATION=f"Token {token['token']}")
    assert visitor.get("/api/collections/").data["count"] == 1
    curator.delete(f"/api/tokens/{token['id']}/")
    assert visitor.get("/api/collections/").status_code == 401


def test_closing_an_account_ends_all_that_it_held_and_reopening_brings_none_back(curator, collection, visitor):
    admin = client_for(User.objects.create_superuser("admin"))
    link, token = invite(curator, collection).data["link"], curator.post("/api/tokens/", {"name": "x"}).data["token"]
    for active in (False, True):
        assert admin.patch(f"/api/people/{curator.user.pk}/", {"active": active}).data["active"] == active
    assert curator.get("/api/collections/").status_code == 401 and join(link).status_code == 404
    assert visitor.get("/api/collections/", headers={"Authorization": f"Token {token}"}).status_code == 401
    assert visitor.post("/sign-in/", {"username": "curator", "password": "x"}, "multipart").status_code == 302
    assert visitor.get("/api/collections/").data["count"] == 1


def test_an_administrator_is_removed_only_by_another_and_their_links_end(collection):
    users = [User.objects.create_superuser(name) for name in ("first", "second")]
    first, second = map(client_for, users)
    links = [invite(second, collection, role).data["link"] for role in ("administrator", "curator")]
    assert [first.patch(f"/api/people/{each.pk}/", {"administrator": False}).status_code for each in users] == [
        400,
        200,
    ]
    assert [join(link).status_code for link in links] == [404, 404]
    assert second.get(f"/api/collections/{collection.pk}/").status_code == 404
