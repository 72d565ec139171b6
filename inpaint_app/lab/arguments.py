"""What the laboratory's commands have in common."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from inpaint_app.engine.arrays import Pixels
from inpaint_app.engine.damage.kinds import PHOTOGRAPHED_KINDS, SimulationError
from muralsite.errors import Refusal


def add_samples_argument(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--sample",
        type=_kind_and_path,
        action="append",
        default=[],
        metavar="KIND=PATH",
        help="a photograph of real damage on a plain wall, or a folder of them; may be repeated",
    )


def sample_paths(arguments: Iterable[tuple[str, Path]]) -> dict[str, list[Path]]:
    from annotations.imaging.folders import images_in

    paths: dict[str, list[Path]] = {}
    for kind, path in arguments:
        paths.setdefault(kind, []).extend(images_in(path) if path.is_dir() else [path])
    return paths


def read_samples(arguments: Iterable[tuple[str, Path]]) -> dict[str, dict[str, Pixels]]:
    from annotations.imaging.arrays import read_srgb

    return {
        kind: {f"{path.parent.name}/{path.name}": read_srgb(path) for path in paths}
        for kind, paths in sample_paths(arguments).items()
    }


def protect(inputs: Iterable[Path], *outputs: Path) -> None:
    for path in inputs:
        for output in outputs:
            if output.exists() and path.exists() and output.samefile(path):
                raise Refusal(f"{output} is one of the inputs. Write elsewhere, so that it is not overwritten.")


@contextmanager
def explained() -> Iterator[None]:
    """The engine cannot import Refusal, which is what reaches the user without a traceback."""
    try:
        yield
    except SimulationError as error:
        raise Refusal(str(error)) from error


def _kind_and_path(text: str) -> tuple[str, Path]:
    kind, _, path = text.partition("=")
    if kind not in PHOTOGRAPHED_KINDS or not path:
        raise ArgumentTypeError(f"write KIND=PATH, where KIND is one of {', '.join(PHOTOGRAPHED_KINDS)}")
    return kind, Path(path).expanduser()
