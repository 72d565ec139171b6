import pytest

from tests.support.gallery import losses
from tests.support.work import paint, restore


@pytest.fixture
def version(curator, mural):
    """Of a mural with three square losses."""
    paint(curator, mural, losses().any(0))
    return restore(curator, mural)
