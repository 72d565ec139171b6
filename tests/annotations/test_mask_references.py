import cv2
import numpy as np
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from tests.support.pictures import pixels_of, png, wall
from tests.support.work import add_mural, work

CORNERS = np.float32([[0, 0], [700, 0], [700, 400], [0, 400]])


def attach(client, mural, pixels):
    fields = {"mural": mural.pk, "kind": "infrared", "file": SimpleUploadedFile("ir.png", png(pixels))}
    made = client.post("/api/references/", fields, format="multipart")
    work()
    return f"/api/references/{made.data['id']}/"


@pytest.mark.parametrize(
    "there",
    [
        [[60, 30], [1500, 110], [1420, 950], [20, 880]],
        # Mirrored, as a slide scanned from the back.
        [[800, 20], [40, 40], [30, 480], [790, 460]],
    ],
)
def test_four_points_bring_another_photograph_over_the_mural(annotator, collection, there):
    pixels = cv2.GaussianBlur(wall(700, 400), None, 2)
    mural, matrix = add_mural(collection, pixels), cv2.getPerspectiveTransform(CORNERS - 0.5, np.float32(there) - 0.5)
    path = attach(annotator, mural, cv2.warpPerspective(pixels, matrix, (1600, 1000)))
    assert annotator.put(path + "alignment/", {"points": np.hstack([CORNERS, there]).tolist()}).status_code == 200
    for tile in ("0/1/0", "1/0/0"):
        own, other = (
            pixels_of(annotator.get(f"{base}tiles/{tile}/").content).astype(int)
            for base in (f"/api/murals/{mural.pk}/", path + "aligned/1/")
        )
        # A shift of one pixel would be about twice this.
        assert np.abs(own - other)[3:-3, 3:-3].mean() < np.abs(own - np.roll(own, 1, 1))[3:-3, 3:-3].mean() * 0.75


def test_the_mural_shows_through_where_a_detail_does_not_reach(annotator, outsider, mural):
    path = attach(annotator, mural, wall(50, 50))
    points = [[x + 100, y, x, y] for x, y in ((0, 0), (50, 0), (50, 50), (0, 50))]
    annotator.put(path + "alignment/", {"points": points})
    tile = pixels_of(annotator.get(path + "aligned/1/tiles/0/0/0/").content)
    assert np.array_equal(tile[:50, 100:150, :3], wall(50, 50)) and (tile[..., 3] > 0).sum() == 2500
    assert outsider.get(path + "aligned/1/tiles/0/0/0/").status_code == 404

    points[0][2:], points[1][2:] = points[1][2:], points[0][2:]
    assert "same order" in annotator.put(path + "alignment/", {"points": points}).data["detail"]
    assert "one line" in annotator.put(path + "alignment/", {"points": [[n] * 4 for n in range(4)]}).data["detail"]
