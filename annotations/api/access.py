from typing import Any

from rest_framework.generics import get_object_or_404

from annotations.models import Collection


def curated(request: Any, pk: Any) -> Collection:
    """A 404 for an outsider, and a 403 for a member who is not a curator."""
    collection = get_object_or_404(Collection.visible_to(request.user), pk=pk)
    collection.require_curator(request.user)
    return collection
