import pytest

from annotations.models import Collection
from muralsite.accounts.models import Role, User
from tests.support.work import add_mural, client_for


def pytest_addoption(parser):
    parser.addoption("--every-file", action="store_true", help="take every reference photograph through the site")


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if {"db", "transactional_db"} & set(item.fixturenames):
            item.add_marker("database")


@pytest.fixture
def collection(transactional_db, settings):
    """Really committed, because a job's heartbeat has its own connection."""
    for folder in ("tmp", "queue"):
        (settings.DATA_DIR / folder).mkdir(exist_ok=True)
    return Collection.start(None, "Cave 285")


def member(collection, name, role):
    user = User.objects.create_user(name, password="x")
    collection.memberships.create(user=user, role=role)
    client = client_for(user)
    client.user = user
    return client


@pytest.fixture
def curator(collection):
    return member(collection, "curator", Role.CURATOR)


@pytest.fixture
def annotator(collection):
    return member(collection, "annotator", Role.ANNOTATOR)


@pytest.fixture
def outsider(collection):
    """Curates another collection."""
    return member(Collection.start(None, "Elsewhere"), "outsider", Role.CURATOR)


@pytest.fixture
def visitor():
    return client_for(None)


@pytest.fixture
def mural(collection):
    return add_mural(collection)
