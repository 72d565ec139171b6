"""The methods of one collection: Muralsite's own, and those that its models add."""

import uuid
from dataclasses import replace

from django.utils.translation import gettext as _

from annotations.models import Mural
from inpaint_app.engine.methods.registry import METHODS, Method, methods_on, sha256_of
from inpaint_app.models import Restoration
from inpaint_app.outside import method_name
from inpaint_app.tuning.models import OwnModel
from muralsite.accounts.models import User
from muralsite.errors import Refusal


def methods_of(model: OwnModel) -> dict[str, Method]:
    """By the shipped method that each runs. The first bears the model's name, and the rest add their sampler's."""
    found = methods_on(model.kind, model.weights, model.facts) if model.ready else []
    about = _("Uploaded to this collection.") if model.upload_name else _("Fine-tuned on this collection.")
    return {
        method.name: replace(
            method, name=name, label=name, description=f"{_(method.label)}. {about}", sha256=model.sha256
        )
        for place, method in enumerate(found)
        for name in [f"{model.name} ({method.name})" if place else model.name]
    }


def offered(collection_id: uuid.UUID) -> dict[str, Method]:
    models = OwnModel.objects.filter(collection=collection_id, deleted_at=None).order_by("created_at")
    return METHODS | {method.name: method for model in models for method in methods_of(model).values()}


def stand_ins(collection_id: uuid.UUID) -> dict[str, Method]:
    """For a shipped method's name, the same method on the weights that a curator chose."""
    chosen = OwnModel.objects.filter(collection=collection_id, chosen=True)
    return {name: method for model in chosen for name, method in methods_of(model).items()}


def find(collection_id: uuid.UUID, name: str, *, shipped: bool = True) -> Method:
    """Unless `shipped`, the collection's chosen weights stand in."""
    methods = offered(collection_id) | ({} if shipped else stand_ins(collection_id))
    if name not in methods:
        problem = _("There is no method “%(name)s” here. Choose from: %(names)s.")
        raise Refusal(problem % {"name": name, "names": ", ".join(methods)})
    return methods[name]


def request(
    mural: Mural, user: User | None, method: Method, seed: int = 0, margin: int = 0, ignore_lines: bool = False
) -> Restoration:
    """`Restoration.request`, with the weights fixed now: no later choice or deletion changes what runs."""
    settings = {"ignore_lines": ignore_lines, "weights_sha256": method.weights_sha256()}
    return Restoration.request(mural, user, method.name, seed, margin, **settings)


def method_for(restoration: Restoration) -> Method:
    """What it asked for, even if that model has since been deleted."""
    if restoration.method in METHODS:
        return METHODS[restoration.method]
    for model in OwnModel.objects.filter(collection=restoration.mural.collection_id, sha256=restoration.weights_sha256):
        for method in methods_of(model).values():
            if (
                method.name == restoration.method
                and model.weights.is_file()
                and sha256_of(model.weights) == model.sha256
            ):
                return method
    raise Refusal(_("The weights of “%(name)s” are missing, or have been altered.") % {"name": restoration.method})


def _names_of_models(collection_id: uuid.UUID) -> list[str]:
    return list(OwnModel.objects.filter(collection=collection_id, deleted_at=None).values_list("name", flat=True))


def _stem(name: str) -> str:
    """What a model shares with its other samplers."""
    stem, _bracket, sampler = name.casefold().removesuffix(")").rpartition(" (")
    return stem if sampler in METHODS else name.casefold()


def name_for_model(collection_id: uuid.UUID, typed: str) -> str:
    """Tables and studies tell methods apart by name alone, so one that any restoration bears stays taken."""
    used = Restoration.objects.filter(mural__collection=collection_id).order_by().values_list("method", flat=True)
    return _free(method_name(typed), [*_names_of_models(collection_id), *used.distinct()])


def name_for_result(collection_id: uuid.UUID, typed: str) -> str:
    """For a result made elsewhere, which must not pass for a model's."""
    made_here = Restoration.objects.filter(mural__collection=collection_id, upload="").order_by()
    used = made_here.exclude(method__in=METHODS).values_list("method", flat=True).distinct()
    name = method_name(typed, Restoration.outside_methods(collection_id))
    return _free(name, [*_names_of_models(collection_id), *used])


def _free(name: str, taken: list[str]) -> str:
    if _stem(name) in map(_stem, taken):
        raise Refusal(
            _("This collection already has a method called “%(name)s”. Choose another name.") % {"name": name}
        )
    return name
