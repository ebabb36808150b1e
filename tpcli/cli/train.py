"""`tpcli train`."""

import logging
import shlex
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tpcli.cli import options
from tpcli.cli.data_options import data_options, source_of
from tpcli.cli.help import Command
from tpcli.cli.terminal import be_quiet, counted, plain, progress_bar
from tpcli.model.presets import PRESETS

if TYPE_CHECKING:
    from tpcli.training.train import Trained


EXAMPLES = [
    ("Teach the shot model your corrected videos", "tpcli train --dataset folder --root corrected --model shot-v3"),
    ("Train the paper's model on MovieNet, in data/movienet", "tpcli train --dataset movienet"),
    ("Go on with a run that was stopped", "tpcli train --dataset movienet --resume"),
]


@click.command(cls=Command, examples=EXAMPLES)
@data_options
@click.option(
    "--preset",
    type=click.Choice(list(PRESETS), case_sensitive=False),
    metavar="NAME",
    help=f"The model's size and schedule: {', '.join(PRESETS)}.  "
    "[default: the paper's for its five sets, otherwise the level's]",
)
@click.option(
    "--model",
    metavar="NAME|PATH",
    help="Fine-tune this model, and report its score before and after; or start --preset from it.",
)
@click.option("--set", "changes", multiple=True, metavar="KEY=VALUE", help="Change the preset; may be repeated.")
@click.option("--out", type=options.PATH, metavar="DIR", help="The folder for the model.  [default: runs/PRESET]")
@click.option("--epochs", type=click.IntRange(1), metavar="N", help="Epochs of each stage.  [default: the preset's]")
@click.option(
    "--generate", type=click.IntRange(1), metavar="N", help="Synthetic films to make.  [default: the preset's]"
)
@click.option(
    "--validation",
    type=click.FloatRange(0, 0.5),
    default=0.15,
    show_default=True,
    metavar="SHARE",
    help="The share of files held back, where the set has no validation split.",
)
@click.option(
    "--tune-encoder/--freeze-encoder", default=None, help="Train a paper preset's ResNet-50 too.  [default: on a GPU]"
)
@click.option(
    "--seed",
    type=click.IntRange(0, 2**31),
    default=0,
    show_default=True,
    metavar="N",
    help="The seed of all random choices.",
)
@click.option("--resume", is_flag=True, help="Carry on from the checkpoint in the output folder.")
@options.device
def train(
    dataset: str,
    level: str | None,
    preset: str | None,
    model: str | None,
    changes: tuple[str, ...],
    out: Path | None,
    epochs: int | None,
    generate: int | None,
    tune_encoder: bool | None,
    resume: bool,
    device: str,
    **place: Any,
) -> None:
    """Train a model on a labelled data set, or fine-tune one on videos that you have corrected."""
    from tpcli.core import distributed
    from tpcli.training import train as training
    from tpcli.training.recipe import Recipe

    recipe = Recipe(preset, model, level, epochs, generate, changes, tune_encoder)
    speaks = distributed.launched_first()
    if not speaks:
        be_quiet(logging.ERROR)
    with progress_bar(log_steps=10) as progress:
        source = source_of(dataset, **place)
        trained = training.train(dataset, source, out, recipe, resume=resume, device=device, progress=progress)
    if speaks:
        _show(trained)


def _show(trained: "Trained") -> None:
    for fold, report in trained.reports.items():
        if report:
            before = "" if report.f1_before is None else f"{report.f1_before:.3f} before and "
            after = f"{report.f1:.3f}{before and ' after'}, at threshold {report.threshold:g}"
            held = f"{fold and fold + ': '}Validation F1 on {counted(report.films, 'film')} held back"
            click.echo(f"{held}: {before}{after} (coherence peaks alone: {report.peaks_f1:.3f})")
    first = next(iter(trained.reports))
    level = first if trained.preset.level == "all" else trained.preset.level
    use = f"Use it with: tpcli segment VIDEO --level {level} --model {shlex.quote(str(trained.folder / first))}"
    click.echo(
        plain(f"Wrote {trained.folder}. {'Score it with tpcli eval' if trained.preset.sees == 'features' else use}")
    )
