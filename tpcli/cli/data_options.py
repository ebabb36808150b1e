"""The options by which `train` and `eval` find a data set."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tpcli import datasets
from tpcli.cli import options
from tpcli.core.record import LEVELS

if TYPE_CHECKING:
    from tpcli.datasets.source import Source

_OPTIONS = [
    click.option(
        "--dataset",
        required=True,
        type=click.Choice(list(datasets.LEVELS), case_sensitive=False),
        metavar="NAME",
        help=f"The data set: {', '.join(datasets.LEVELS)}.",
    ),
    click.option(
        "--root",
        "roots",
        multiple=True,
        type=options.PATH,
        metavar="DIR",
        help="Where the data is; may be repeated.  [default: data/DATASET]",
    ),
    click.option(
        "--level", type=click.Choice(LEVELS, case_sensitive=False), help="Where the set has labels at several levels."
    ),
    click.option(
        "--labels",
        multiple=True,
        type=options.PATH,
        metavar="FILE",
        help="Labels that go with the data; may be repeated. See docs/training.md.",
    ),
    click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out files with such a name; may be repeated."),
    click.option(
        "--features", type=options.PATH, metavar="DIR", help="Ready features, <id>.npy, in place of pictures."
    ),
    click.option(
        "--feature-rate", type=click.FloatRange(0.001, 1000), metavar="N", help="Rows of those features in a second."
    ),
    click.option(
        "--cache", type=options.PATH, metavar="DIR", help="Where features are kept.  [default: in the model's folder]"
    ),
    options.encoder,
]


def data_options(command: Callable[..., None]) -> Callable[..., None]:
    for option in reversed(_OPTIONS):
        command = option(command)
    return command


def source_of(dataset: str, roots: tuple[Path, ...], **rest: Any) -> "Source":
    from tpcli.datasets.source import Source

    return Source(roots or (Path("data", dataset),), **rest)
