import csv
import io
import re
from xml.etree import ElementTree

import pytest

from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.review.models import Stimulus
from inpaint_app.review.stats.analysis import analyse
from inpaint_app.review.stats.reading import read_ratings
from muralsite.spreadsheets import as_text
from tests.support.pictures import pixels_of

LEVELS = {"Telea": 4, "LaMa": 8, "Poor fill": 1}


def test_results_leave_out_practice_and_show_before_and_after_screening(workshop, curator, restored):
    study = workshop.launched(practice=2, anchors=["poor"])
    for bias, expertise in ((0, "none"), (0, "some"), (1, "expert"), (1, "expert")):
        workshop.rate(study, lambda s, bias=bias: [10 if s.practice else LEVELS[s.method] + bias], expertise=expertise)
    asleep = workshop.rate(study, lambda _stimulus: [6])
    rushed = workshop.rate(study, lambda stimulus: [LEVELS[stimulus.method]], milliseconds=200)
    workshop.enrol(study)
    results = workshop.get(study, "results/").data
    assert (results["raters"], results["votes"]) == (6, 36)
    assert (results["inattentive"], results["hasty"]) == ([asleep.name], [rushed.name])
    [panels] = results["criteria"]
    means = {name: panels[name]["methods"][0]["mean"] for name in ("before", "after", "experts", "others")}
    assert means == pytest.approx({"before": 8, "after": 8.5, "experts": 9, "others": 8})
    [comparison] = panels["after"]["comparisons"]
    assert (comparison["first"], comparison["mean"], comparison["different"]) == ("LaMa", 4, True)
    for fact in ("adapted from ITU-R BT.500", "volunteers (n = 6", "experts: 2", "That left 4", "No mural came twice"):
        assert fact in results["methods_paragraph"]
    assert "LaMa scored 4.00 points above Telea" in curator.get(study["page"]).text

    [brisque] = results["metrics"]
    stimulus = Stimulus.objects.get(name="wall1 / Telea")
    seen = pixels_of(stimulus.study.picture_path(stimulus.pk))[:, 128:]
    assert brisque["stimuli"] == 4 and [pytest.approx(METRICS["brisque"].load()(seen)), 4.5] in brisque["points"]


def test_exports_carry_the_same_votes_and_keep_typed_text_as_text(workshop):
    for _namesake in range(2):
        workshop.mural("telea", "LaMa", name="=1+1 北壁")
    criteria = [{"name": "@line", "question": "<script>Lines?"}, {"name": "Colour", "question": "Colours?"}]
    study = workshop.launched(criteria=criteria, simulated=True)
    for bias in range(3):
        workshop.rate(study, lambda s, bias=bias: [LEVELS[s.method] + bias, 2 + bias * s.mural.endswith("(2)")])
    results, text = workshop.get(study, "results/").data, workshop.get(study, "votes/").content.decode("utf-8-sig")
    rows = list(csv.DictReader(io.StringIO(text)))
    assert len(rows) == 24 and {row["mural"] for row in rows} == {"'=1+1 北壁", "'=1+1 北壁 (2)"}
    assert {row["criterion"] for row in rows} == {"'@line", "Colour"}
    again = analyse(read_ratings(text))
    assert again["simulated"] and again["mos"] == pytest.approx(results["mos"])
    for ours, theirs in zip(results["criteria"], again["criteria"], strict=True):
        assert ours["after"]["comparisons"][0] == pytest.approx(theirs["after"]["comparisons"][0])

    dataset = workshop.get(study, "sureal/?criterion=@line").json()
    assert [sorted(video["os"].values()) for video in dataset["dis_videos"]] == [[8, 9, 10], [4, 5, 6]] * 2
    assert [video["content_id"] for video in dataset["dis_videos"]] == [0, 0, 1, 1]
    assert "@line, Colour" in workshop.get(study, "sureal/?criterion=Hue").data["detail"]
    assert "9.00" in ElementTree.fromstring(workshop.get(study, "figure/?criterion=@line").content).itertext()
    report = workshop.get(study, "report/").text
    assert "<svg" in report and not re.search(r"<script|<link|\b(src|href)=|url\(", report)


def test_simulated_votes_are_labelled_wherever_they_go(workshop, curator, collection):
    workshop.mural("telea")
    study = workshop.launched(simulated=True)
    workshop.rate(study, lambda _stimulus: [5])
    for part in ("votes/", "raters/", "sureal/", "report/", "figure/"):
        response = workshop.get(study, part)
        assert "simulated" in response["Content-Disposition"] and "simulated" in response.text.lower()
    assert workshop.get(study, "votes/").text.endswith('"yes"\r\n')
    paragraph = workshop.get(study, "results/").data["methods_paragraph"]
    assert paragraph.startswith("The votes in this study are simulated") and "volunteers" not in paragraph
    assert "Simulated votes" in curator.get(study["page"]).text
    assert "Simulated" in curator.get(f"/collections/{collection.pk}/").text


@pytest.mark.parametrize("typed", ["=A1", " +1", "-x", "@x", "\tx", "\uff1dA1", "007", "3-4", "1e5", "TRUE", "'tis"])
def test_what_a_spreadsheet_would_reinterpret_is_marked_as_text(typed):
    assert as_text(typed) == "'" + typed


def test_ordinary_cells_are_left_alone():
    cells = ["Cave 285", "5f3a77", "", -0.5, None]
    assert [as_text(cell) for cell in cells] == cells
