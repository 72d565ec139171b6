from collections.abc import Iterator

from inpaint_app.lab.models import FILES, DamageSample, LabRun
from muralsite.jobs.models import State
from muralsite.operations.stored import StoredFile, lists_files, read_zip


@lists_files
def results() -> Iterator[StoredFile]:
    for sample in DamageSample.objects.all():
        yield StoredFile(sample.folder / "sample.png", f"the damage sample “{sample.name}”")
    for run in LabRun.objects.filter(job__state=State.DONE):
        for name in FILES[run.work]:
            read = read_zip if name.endswith(".zip") else None
            yield StoredFile(run.folder / name, f"a result of “{run.title}”", read=read)
