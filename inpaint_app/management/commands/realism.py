from argparse import ArgumentParser
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from inpaint_app.engine.damage.kinds import KINDS, PHOTOGRAPHED_KINDS
from inpaint_app.lab.arguments import add_samples_argument, explained, protect, read_samples, sample_paths
from muralsite.errors import Refusal


class Command(BaseCommand):
    help = "Compare real damage with simulated damage, in one HTML report. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("images", type=Path, help="a folder of damaged murals")
        add("masks", type=Path, help="a folder of their masks, paired by stem, white on damage")
        add("-o", "--out", type=Path, required=True, metavar="REPORT.html")
        add("--damage", choices=KINDS, nargs="+", default=PHOTOGRAPHED_KINDS, help="the kinds to simulate on them")
        add_samples_argument(parser)
        add("--repeats", type=int, default=3, metavar="N", help="simulations of each kind for each real case")
        add("--seed", type=int, default=0, metavar="N")

    @explained()
    def handle(self, *args: Any, images: Path, masks: Path, out: Path, **options: Any) -> None:
        from annotations.imaging.arrays import read_mask_array, read_srgb
        from inpaint_app.lab.realism import Case, comparisons
        from inpaint_app.lab.realism_report import render, summary
        from inpaint_app.lab.walls import paired

        if out.suffix.lower() not in (".html", ".htm"):
            raise Refusal(f"The report is one HTML file, so -o should end in .html, unlike {out}.")
        pairs, samples = paired(images, masks), sample_paths(options["sample"])
        protect([*pairs, *pairs.values(), *(path for paths in samples.values() for path in paths)], out)

        def murals() -> Iterator[Case]:
            for path, mask in pairs.items():
                picture = read_srgb(path)
                yield path.name, picture, read_mask_array(mask, picture.shape[:2])

        runs = {"repeats": options["repeats"], "seed": options["seed"]}
        sections = comparisons(murals(), options["damage"], read_samples(options["sample"]), **runs)
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_text(render(sections), encoding="utf-8")
        if options["verbosity"]:
            for title, groups in sections.items():
                self.stdout.write(title)
                for row in summary(groups):
                    self.stdout.write(
                        "  {label:8} colour distance {colour_distance}, skeleton {skeleton_length}, width {width}, "
                        "curvature {curvature}, dimension {fractal_dimension}".format(**row)
                    )
            self.stdout.write(f"Wrote {out}")
