from argparse import ArgumentParser
from collections import Counter
from dataclasses import fields
from functools import partial
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand
from tqdm import tqdm

from inpaint_app.engine.damage.kinds import KINDS
from inpaint_app.lab.arguments import add_samples_argument, explained, read_samples


class Command(BaseCommand):
    help = "Cut a folder of murals into crops with damage, masks and a manifest. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("folder", type=Path, help="clean murals")
        add("-o", "--out", type=Path, required=True, metavar="DIR", help="a new or empty folder")
        add("--crop", type=int, metavar="PX", help="the side of a crop (512)")
        add("--size", type=int, metavar="PX", help="the side that it is scaled to (256)")
        add("--test-share", type=float, metavar="SHARE", help="of the murals (0.1)")
        add("--damage", dest="kinds", choices=KINDS, nargs="+", help="the kinds, which take turns (all)")
        add("--coverage", type=float, metavar="SHARE", help="how much of each crop to damage (depends on the kind)")
        add_samples_argument(parser)
        add("--seed", type=int, metavar="N")

    @explained()
    def handle(self, *args: Any, folder: Path, out: Path, **options: Any) -> None:
        from annotations.imaging.arrays import read_srgb
        from annotations.imaging.folders import images_in
        from inpaint_app.lab.dataset import Recipe, build_dataset

        given = {field.name: options[field.name] for field in fields(Recipe) if options[field.name] is not None}
        recipe = Recipe(**given)
        sources = [(path.name, partial(read_srgb, path)) for path in images_in(folder)]
        samples = read_samples(options["sample"])
        with tqdm(total=len(sources), unit="mural", disable=not options["verbosity"], delay=1) as bar:
            manifest = build_dataset(sources, out, recipe, samples, lambda done, total: bar.update(done - bar.n))
        for entry in manifest["skipped"]:
            self.stderr.write(f"Skipped: {entry['reason']}")
        if options["verbosity"]:
            crops, murals = (Counter(row["split"] for row in manifest[table]) for table in ("crops", "murals"))
            for split in ("train", "test"):
                self.stdout.write(f"{split}: {crops[split]} crops from {murals[split]} murals")
            self.stdout.write(f"Wrote {out / 'manifest.json'}")
