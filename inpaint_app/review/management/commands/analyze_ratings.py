import json
from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand, CommandError

from inpaint_app.review.stats.analysis import analyse
from inpaint_app.review.stats.reading import OPTIONAL, read_ratings
from inpaint_app.review.templatetags.studies import estimate, figure, p_value
from muralsite.errors import Refusal


class Command(BaseCommand):
    help = "Analyse a CSV file of votes as a study's page does. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        columns = f"one vote a row, with columns stimulus, rater and score, and optionally {', '.join(OPTIONAL)}"
        parser.add_argument("file", type=Path, help=columns)
        parser.add_argument("--json", action="store_true", help="print every figure as one JSON object")
        parser.add_argument("--encoding", default="utf-8-sig", help="if the file is not UTF-8: cp1252, utf-16, gbk...")

    def handle(self, *args: Any, file: Path, encoding: str, **options: Any) -> None:
        try:
            results = analyse(read_ratings(file.read_text(encoding)))
        except OSError as error:
            raise CommandError(f"{file}: {error.strerror}.") from error
        except UnicodeError as error:
            raise CommandError(
                f"{file} is not text in the encoding {encoding.removesuffix('-sig')}. Save it as “CSV UTF-8”, or name "
                "its encoding, as in --encoding cp1252 or --encoding utf-16."
            ) from error
        except (LookupError, Refusal) as error:
            raise CommandError(f"{file}: {error}") from error
        self.stdout.write(json.dumps(results, allow_nan=False) if options["json"] else "\n".join(lines(results)))


def lines(results: dict[str, Any]) -> Iterator[str]:
    if results["simulated"]:
        yield "SIMULATED VOTES: these figures are nobody's opinion."
    yield f"{results['votes']} votes from {results['raters']} raters."
    yield from results["notes"]
    for key, title in (("bt500_rejected", "Rejected by BT.500"), ("inattentive", "Inattentive"), ("hasty", "Hasty")):
        if results[key] or key == "bt500_rejected":
            yield f"{title}: {', '.join(results[key]) or 'nobody'}"
    for criterion in results["criteria"]:
        before, after = criterion["before"], criterion["after"]
        key, name = ("methods", "method") if after["methods"] else ("stimuli", "name")
        rows = [(criterion["name"], "Screened [95% interval]", "All raters")]
        rows += [(a[name], estimate(a), estimate(b)) for a, b in zip(after[key], before[key], strict=True)]
        for a, b in zip(after["comparisons"], before["comparisons"], strict=True):
            screened, everyone = (f"{estimate(each)}, Holm p {p_value(each['p_holm'])}" for each in (a, b))
            rows.append((f"{a['first']} - {a['second']}", screened, everyone))
        alphas = [figure(panel["agreement"]["krippendorff_alpha"]) for panel in (after, before)]
        rows.append(("Krippendorff's alpha", alphas[0], alphas[1]))
        widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
        yield ""
        yield from ("   ".join(map(str.ljust, row, widths)).rstrip() for row in rows)
