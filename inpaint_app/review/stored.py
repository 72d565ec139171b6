from collections.abc import Iterator

from inpaint_app.review.drafting import fingerprint
from inpaint_app.review.models import Study
from muralsite.operations.stored import StoredFile, checks_rows, lists_files


@lists_files
def pictures() -> Iterator[StoredFile]:
    for study in Study.objects.all():
        for pk, sha256 in study.stimuli.values_list("pk", "sha256"):
            yield StoredFile(study.picture_path(pk), f"a picture of the study “{study.title}”", sha256)


@checks_rows
def designs() -> Iterator[str]:
    for study in Study.objects.exclude(fingerprint=""):
        if fingerprint(study, study.stimuli.all()) != study.fingerprint:
            yield f"The study “{study.title}” no longer matches the fingerprint of its launch."
