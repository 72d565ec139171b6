from argparse import ArgumentParser
from dataclasses import fields
from pathlib import Path
from typing import Any

from django.core.management.base import BaseCommand

from inpaint_app.engine.damage.kinds import KINDS, Options
from inpaint_app.lab.arguments import explained, protect


class Command(BaseCommand):
    help = "Damage a clean mural, writing damaged.png and its exact mask.png. Needs no server or database."
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("image", type=Path, help="a clean mural")
        add("--damage", choices=KINDS, required=True)
        add("-o", "--out", type=Path, required=True, metavar="DIR")
        add("--sample", type=Path, metavar="PHOTO", help="real damage on a plain wall; without it, procedural damage")
        add("--seed", type=int, default=0, metavar="N")
        add("--coverage", type=float, metavar="SHARE", help="how much of the mural to damage, such as 0.1")
        add("--low", type=float, metavar="GREY", help="the sample is damaged where darker than this (0-255)")
        add("--high", type=float, metavar="GREY", help="or lighter than this; for peeling and wrinkle")
        add("--keep-colour", action="store_true", help="peeling: transfer the sample's colour instead of its grey")
        add("--mould-strength", type=float, default=Options.mould_strength, metavar="ALPHA", help="of Eq. 11")
        add("--mould-floor", type=float, default=Options.mould_floor, metavar="WEIGHT", help="mould's least opacity")

    @explained()
    def handle(self, *args: Any, image: Path, out: Path, sample: Path | None = None, **options: Any) -> None:
        from annotations.imaging.arrays import read_srgb, write_png
        from inpaint_app.engine.damage.simulator import simulate

        picture, mask = out / "damaged.png", out / "mask.png"
        protect([image, sample] if sample else [image], picture, mask)
        damaged = simulate(
            read_srgb(image),
            options["damage"],
            seed=options["seed"],
            coverage=options["coverage"],
            sample=read_srgb(sample) if sample else None,
            options=Options(**{field.name: options[field.name] for field in fields(Options)}),
        )
        out.mkdir(parents=True, exist_ok=True)
        write_png(picture, damaged.image)
        write_png(mask, damaged.mask)
        if options["verbosity"]:
            self.stdout.write(f"Wrote {picture} and {mask}: {damaged.mask.mean():.1%} damaged.")
