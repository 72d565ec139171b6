import io
import secrets

import numpy as np
import pytest

from inpaint_app.models import Restoration
from inpaint_app.review.models import Rater, Stimulus
from tests.support.pictures import crack, png, wall
from tests.support.work import add_mural, paint, restore, work

SIDE = 128


class Workshop:
    """Sets studies up through the API, on murals whose left half is cracked white and whose right half is intact."""

    hole = np.pad(crack(150, 150), ((0, 0), (0, 150)))

    def __init__(self, collection, curator, visitor):
        self.collection, self.curator, self.visitor, self.seed = collection, curator, visitor, 0

    def mural(self, *methods, name=None):
        """A method that the site lacks stands for a result made elsewhere."""
        self.seed += 1
        photograph = np.where(self.hole[..., None], np.uint8(255), wall(300, 150, self.seed))
        mural = add_mural(self.collection, photograph, f"{name or f'wall{self.seed}'}.png")
        paint(self.curator, mural, self.hole)
        for method in methods:
            if method == "telea":
                restore(self.curator, mural)
            else:
                Restoration.bring(mural, None, method, io.BytesIO(png(wall(300, 150, self.seed))), "result.png")
        work()
        return mural

    def ask(self, **design):
        fields = {"collection": self.collection.pk, "title": "Pilot", "crop_side": SIDE, "practice": 0, "anchors": []}
        return self.curator.post("/api/studies/", fields | design)

    def draft(self, **design):
        response = self.ask(**design)
        assert response.status_code == 201, response.data
        work()
        return self.get(response.data).data

    def launched(self, **design):
        return self.draft(launch=True, **design)

    def get(self, study, path=""):
        return self.curator.get(f"/api/studies/{study['id']}/{path}")

    def enrol(self, study, **fields):
        key = study["link"].split("/")[-2]
        defaults = {"study": key, "consent": True, "expertise": "none", "key": secrets.token_hex(16)}
        return self.visitor.post("/api/raters/", defaults | fields)

    def vote(self, rater, position, *scores, milliseconds=3000):
        vote = {"scores": scores, "milliseconds": milliseconds}
        return self.visitor.put(f"/api/raters/{rater['key']}/trials/{position}/", vote)

    def picture(self, rater, position):
        return self.visitor.get(f"/api/raters/{rater['key']}/trials/{position}/picture/")

    def shown(self, rater):
        """What only the server knows: the stimulus at each position."""
        stimuli = {str(each.pk): each for each in Stimulus.objects.all()}
        return [stimuli[pk] for pk in Rater.objects.get(key=rater["key"]).trials]

    def rate(self, study, opinion, milliseconds=3000, **fields):
        rater = self.enrol(study, **fields).data
        for position, stimulus in enumerate(self.shown(rater)):
            assert self.vote(rater, position, *opinion(stimulus), milliseconds=milliseconds).status_code == 204
        return Rater.objects.get(key=rater["key"])


@pytest.fixture
def workshop(collection, curator, visitor):
    return Workshop(collection, curator, visitor)


@pytest.fixture
def restored(workshop):
    return [workshop.mural("telea", "LaMa") for _mural in range(2)]
