from argparse import ArgumentParser, ArgumentTypeError
from dataclasses import fields, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from django.core.management.base import BaseCommand
from django.utils.translation import gettext as _
from tqdm import tqdm

from inpaint_app.engine.methods.registry import METHODS, QUICK_METHODS
from inpaint_app.engine.metrics.registry import METRICS
from inpaint_app.lab.arguments import add_samples_argument, read_samples
from inpaint_app.lab.experiment.design import SETUPS, Design
from inpaint_app.outside import method_name
from inpaint_app.weights import method_from
from muralsite.errors import Refusal

if TYPE_CHECKING:
    from inpaint_app.lab.crops import Samples
    from inpaint_app.lab.experiment.store import Store
    from inpaint_app.lab.walls import Wall


class Command(BaseCommand):
    help = (
        "Compare methods in APLDiff's four set-ups, and print the tables as Markdown. Run it again to resume, or to "
        "add a method. With folders, it needs no server or database."
    )
    requires_system_checks = []

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("-o", "--out", type=Path, required=True, metavar="DIR", help="a new folder, or an experiment to go on with")
        add("--clean", type=Path, metavar="DIR", help="undamaged murals, for the first three set-ups")
        add("--real", type=Path, nargs=2, metavar=("IMAGES", "MASKS"), help="real damage, paired by stem")
        add("--collection", metavar="NAME", help="take murals and masks from the site instead")
        quick = f"({' '.join(QUICK_METHODS)}); name none to write only the inputs"
        add("--method", dest="methods", choices=METHODS, nargs="*", help=quick)
        add(
            "--results",
            type=_named,
            action="append",
            default=[],
            metavar="NAME=PATH",
            help="made elsewhere; a folder or zip",
        )
        own = "your own, as a method of that name: safetensors, or LaMa or MI-GAN ONNX"
        add("--weights", type=_named, action="append", default=[], metavar="NAME=FILE", help=own)
        add("--setup", dest="setups", choices=SETUPS, nargs="+", help="(all)")
        add("--metric", dest="metrics", choices=METRICS, nargs="+", help="(all)")
        add("--crops", type=int, metavar="N", help=f"the most clean crops to use ({Design.crops})")
        add("--crop", type=int, metavar="PX", help=f"the side at which they are cut ({Design.crop})")
        add("--size", type=int, metavar="PX", help=f"the side that they are scaled to ({Design.size})")
        add(
            "--every-kind", action="store_true", default=None, help="all four kinds of damage on each crop, not in turn"
        )
        add("--margin", type=int, metavar="PX", help="widen the masks of simulated and real damage (0)")
        add_samples_argument(parser)
        add("--seed", type=int, metavar="N")

    def handle(self, *args: Any, out: Path, methods: list[str] | None, **options: Any) -> None:
        from inpaint_app.lab.experiment.outside import bring
        from inpaint_app.lab.experiment.report import write_report
        from inpaint_app.lab.experiment.running import Runner
        from inpaint_app.lab.experiment.store import Store

        store, own = Store(out), [(method_name(name), method_from(path)) for name, path in options["weights"]]
        self.open(store, options)
        if methods is None:
            begun = store.runnable()
            methods = [] if begun or options["results"] else QUICK_METHODS
        for name, runs in [*((name, METHODS[name]) for name in methods), *own]:
            if name in store.brought():
                raise Refusal(f"This experiment has results called “{name}”, made elsewhere. Choose another name.")
            store.add_method(name, runs)
        for name, path in options["results"]:
            self.note(str(bring(store, name, path)), options)
        if not store.methods():
            return self.note(f"Wrote the inputs of {len(store.cases)} cases to {out / 'inputs'}", options)
        runner = Runner(store)
        for warning in runner.warnings():
            self.note(warning, options)
        total, quiet = len(runner.pairs), not options["verbosity"]
        with tqdm(total=total, initial=total - len(runner.pending), unit="result", disable=quiet, delay=1) as bar:
            for _done in runner.run():
                bar.update()
        write_report(store, runner.absent, _("Experiment"))
        if not quiet:
            self.stdout.write((out / "tables.md").read_text(encoding="utf-8"))
        for advice in runner.absent.values():
            self.note(advice, options)
        self.note(f"Wrote report.html, tables.csv, scores.csv and tables.md in {out}", options)

    def note(self, text: str, options: dict[str, Any]) -> None:
        """Standard output is kept for the Markdown."""
        if options["verbosity"]:
            self.stderr.write(text, style_func=str)

    def open(self, store: "Store", options: dict[str, Any]) -> None:
        from inpaint_app.lab.experiment.cases import prepare, source_names

        given = {field.name: options[field.name] for field in fields(Design) if options[field.name] is not None}
        sources = _sources(options)
        if not store.plan_path.exists():
            if not (sources[0] or sources[1]):
                raise Refusal(f"{store.folder} holds no experiment. Start one with --clean, --real or --collection.")
            return prepare(store, Design(**given), *sources)
        asked = replace(store.design, **given)
        changed = [name for name in given if getattr(asked, name) != getattr(store.design, name)]
        changed += [
            part for part, names in source_names(*sources).items() if names and names != store.plan["sources"][part]
        ]
        if changed:
            raise Refusal(f"The experiment in {store.folder} differs in: {', '.join(changed)}. Choose a new folder.")


def _sources(options: dict[str, Any]) -> tuple[list["Wall"], list["Wall"], "Samples"]:
    from annotations.models import Collection
    from inpaint_app.lab.collected import clean_walls, damaged_walls
    from inpaint_app.lab.walls import clean_in, damaged_in
    from muralsite.preparation import prepare_site

    samples, name = read_samples(options["sample"]), options["collection"]
    if not name:
        clean = clean_in(options["clean"]) if options["clean"] else []
        return clean, damaged_in(*options["real"]) if options["real"] else [], samples
    if options["clean"] or options["real"]:
        raise Refusal("Give either --collection or folders, not both.")
    prepare_site()
    found = [each for each in Collection.objects.filter(deleted_at=None) if name in (each.name, str(each.pk))]
    if len(found) != 1:
        raise Refusal(f"{len(found) or 'No'} collections are called “{name}”. Give its exact name, or its id.")
    return clean_walls(found[0]), damaged_walls(found[0]), samples


def _named(text: str) -> tuple[str, Path]:
    name, _sign, path = text.partition("=")
    if not name or not path:
        raise ArgumentTypeError("write NAME=PATH, such as LaMa=results.zip")
    return name, Path(path).expanduser()
