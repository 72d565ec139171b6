"""An entry for each mural that is already here, and what its exhibit needs to be outdated or checked."""

import hashlib
import json
import re
import unicodedata
import uuid
from typing import Any

from django.db import migrations


def enter(apps: Any, schema_editor: Any) -> None:
    def searchable(text: str) -> str:
        return " ".join(re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFKD", text)).casefold().split())

    Entry, murals = apps.get_model("gallery", "Entry"), apps.get_model("annotations", "Mural").objects
    Entry.objects.bulk_create(
        Entry(mural_id=pk, names=searchable(title)) for pk, title in murals.values_list("pk", "title")
    )


def complete(apps: Any, schema_editor: Any) -> None:
    Job, Derivative = apps.get_model("jobs", "Job"), apps.get_model("gallery", "Derivative")
    for exhibit in apps.get_model("gallery", "Exhibit").objects.select_related("restoration__revision", "gallery"):
        layers = exhibit.restoration.revision.layers
        content = {key: [layer["treatment"], sorted(layer["tiles"])] for key, layer in layers.items()}
        exhibit.mask_digest = hashlib.sha256(json.dumps(content, sort_keys=True).encode()).hexdigest()
        exhibit.save(update_fields=["mask_digest"])
        # A worker's sweep finds the job.
        job = Job.objects.create(
            kind="derive", subject=uuid.uuid4(), team_id=exhibit.gallery.collection_id, queue="gpu"
        )
        Derivative.objects.create(id=job.subject, restoration=exhibit.restoration, kind="check", job=job)


class Migration(migrations.Migration):
    dependencies = [("gallery", "0002_catalogue_composites_and_terms")]
    operations = [migrations.RunPython(step, migrations.RunPython.noop) for step in (enter, complete)]
