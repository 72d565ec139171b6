"""A user's own weights, as the commands and the worker take them."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from django.utils.translation import gettext as _

from inpaint_app.engine.methods.foreign import WeightsError, inspect
from inpaint_app.engine.methods.registry import Method, methods_on
from muralsite.errors import Refusal


@contextmanager
def blaming_weights(name: str) -> Iterator[None]:
    try:
        yield
    except WeightsError as error:
        raise Refusal(_("%(name)s cannot be used. %(reason)s") % {"name": name, "reason": error}) from error


def method_from(path: Path, name: str | None = None) -> Method:
    """The named method on those weights, or else the quickest that can run on them."""
    if not path.is_file():
        raise Refusal(_("There is no file %(path)s.") % {"path": path})
    with blaming_weights(path.name):
        kind, facts = inspect(path)
    methods = {method.name: method for method in methods_on(kind, path, facts)}
    if name is None or name in methods:
        return methods[name or next(iter(methods))]
    if kind == "onnx":
        problem = _("%(file)s is a method by itself. Leave out --method.")
    elif (kind, name) == ("apldiff", "apldiff-fast"):
        problem = _("%(name)s needs a light network, and %(file)s is not one. It runs as: %(names)s.")
    else:
        problem = _("%(file)s does not hold the network of %(name)s. It runs as: %(names)s.")
    raise Refusal(problem % {"file": path.name, "name": name, "names": ", ".join(methods)})
