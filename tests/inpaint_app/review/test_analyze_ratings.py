import io
import json

import pytest
from django.core.management import CommandError, call_command

from tests.support.pictures import SHARED, needs_shared

PLAIN = "stimulus,rater,score\nnef,Zoé,4.5\nnef,b,3\napse,Zoé,1\napse,b,2\n"


@pytest.fixture
def run(tmp_path):
    def analyse(content, *options):
        (path := tmp_path / "votes.csv").write_bytes(content if isinstance(content, bytes) else content.encode())
        call_command("analyze_ratings", path, *options, stdout=(output := io.StringIO()))
        return json.loads(output.getvalue()) if "--json" in options else output.getvalue()

    return analyse


@needs_shared
@pytest.mark.parametrize("name", ["netflix-with-outliers", "vqeg-hd3"])
def test_it_reproduces_sureal_on_published_studies(run, name):
    folder = SHARED / "data" / "ratings"
    found = run((folder / f"{name}.csv").read_bytes(), "--json")
    expected = json.loads((folder / f"{name}.expected.json").read_text())
    assert found["bt500_rejected"] == expected.pop("bt500_rejected")
    for key, values in expected.items():
        assert found[key] == pytest.approx(values, abs=1e-5)


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + PLAIN.replace(",", ";").replace(".", ",").replace("\n", "\r\n"),
        PLAIN.replace("stimulus,rater,score", " Stimulus , RATER,Score ").replace("\n", "\n,,\n\n"),
        "sep=;\nPilot, March\n\n" + PLAIN.replace(",", ";"),
        PLAIN.replace(",", "\t").replace("\n", "\r"),
        PLAIN.replace("4.5", '"4,5"').replace("\n", ",,\n").replace("é", "e\u0301", 1),
        PLAIN + "stimulus,rater,score\n",
        PLAIN.replace("4.5", "\uff14\uff0e\uff15"),
    ],
)
def test_it_reads_files_as_spreadsheets_save_them(run, saved):
    found = run(saved, "--json")
    assert found["mos"] == {"nef": 3.75, "apse": 1.5} and found == run(PLAIN, "--json")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("stimulus,rater,score\n", "no scores"),
        (PLAIN.replace("rater", "subject"), "no column named rater.* has: stimulus, subject, score"),
        (PLAIN.replace("score", "score,score"), "Two columns are named score"),
        (PLAIN.replace(",3", ",good"), "Line 3 has “good” under score"),
        (PLAIN.replace(",3", ",inf"), "Line 3 has “inf”"),
        (PLAIN.replace("4.5", "4,5"), "Line 2 has more cells"),
        (PLAIN.replace(",b,2", ",,2"), "Line 5 has a score but no rater"),
        (PLAIN.replace("nef,b", '"nef,b'), "not a CSV file"),
        (PLAIN.encode("cp1252"), "CSV UTF-8.*--encoding"),
    ],
)
def test_it_names_the_cause_of_a_refusal(run, content, cause):
    with pytest.raises(CommandError, match=cause):
        run(content)


def test_another_encoding_can_be_named(run):
    assert run(PLAIN.encode("utf-16"), "--encoding", "utf-16", "--json") == run(PLAIN, "--json")


def test_it_says_what_it_left_out_or_merged(run):
    text = run(PLAIN + "nef,c,\nnef,d,NA\napse,b,4\nNef.,e,3\nnef,\uff42,3\n")
    for note in ("no score: 2", "averaged with the rater’s first: 2", "“Nef.” was read as “nef”", "apse "):
        assert note in text


@pytest.mark.parametrize(("name", "paired"), [("m{m}", True), ("m{m}_{method}.png", True), ("{n}", False)])
def test_methods_are_paired_when_the_names_tell_the_mural(run, name, paired):
    rows = ["stimulus,method,rater,score,simulated"]
    for n in range(12):
        m, method = n // 2, ("ours", "theirs")[n % 2]
        stimulus = name.format(m=m, method=method, n=n)
        rows += [f"{stimulus},{method},r{rater},{m + rater + 1 - n % 2},yes" for rater in range(4)]
    [comparison] = run("\n".join(rows), "--json")["criteria"][0]["after"]["comparisons"]
    assert (comparison["mean"], comparison["paired"], comparison["different"]) == (pytest.approx(1), paired, paired)
    assert run("\n".join(rows)).startswith("SIMULATED VOTES")
