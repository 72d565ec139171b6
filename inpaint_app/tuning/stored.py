from collections.abc import Iterator

from inpaint_app.tuning.models import OwnModel
from muralsite.operations.stored import StoredFile, lists_files


@lists_files
def weights() -> Iterator[StoredFile]:
    for model in OwnModel.objects.exclude(sha256=""):
        yield StoredFile(model.weights, f"the weights of “{model.name}”", model.sha256)
