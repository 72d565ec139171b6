"""Publishing and exporting inside the test's own process."""

import io

import numpy as np

from tests.support.pictures import png
from tests.support.work import body, work


def losses():
    """(3, 150, 200): a mask for each, in reading order."""
    masks = np.zeros((3, 150, 200), bool)
    for mask, (left, top) in zip(masks, ((20, 20), (120, 22), (60, 100)), strict=True):
        mask[top : top + 24, left : left + 30] = True
    return masks


def publish(curator, version, **terms):
    response = curator.post("/api/exhibits/", {"restoration": version["id"], "published": True, **terms})
    assert response.status_code == 201, response.data
    work()
    return response.data


def exported(client, version, form="master", style="restored"):
    return body(client.get(f"/api/restorations/{version['id']}/export/{form}/?style={style}"))


def bring(client, mural, pixels, method="By hand", data=None):
    file = io.BytesIO(data or png(pixels))
    file.name = "result.png"
    made = client.post("/api/restorations/upload/", {"mural": mural.pk, "method": method, "file": file}, "multipart")
    assert made.status_code == 201, made.data
    work()
    return made.data


def compose(curator, version, picks):
    chosen = [{"loss": loss, "version": source and source["id"]} for loss, source in picks.items()]
    response = curator.post(f"/api/restorations/{version['id']}/composite/", {"picks": chosen})
    work()
    return response.data
