"""`tpcli train`."""

from pathlib import Path

import click

from tpcli.cli import options
from tpcli.cli.terminal import plain, progress_bar
from tpcli.datasets import DATASETS
from tpcli.model.presets import PRESETS


@click.command()
@click.option("--dataset", required=True, type=click.Choice(list(DATASETS), case_sensitive=False))
@click.option(
    "--root",
    "roots",
    multiple=True,
    type=options.PATH,
    metavar="DIR",
    help="Where the data is; may be repeated.  [default: data/DATASET]",
)
@click.option(
    "--labels",
    multiple=True,
    type=options.PATH,
    metavar="FILE",
    help="Labels that go with the data; may be repeated. See docs/training.md.",
)
@click.option("--exclude", multiple=True, metavar="GLOB", help="Leave out files with such a name; may be repeated.")
@click.option("--preset", type=click.Choice(list(PRESETS)), help="[default: the data set's level]")
@click.option("--model", metavar="NAME|PATH", help="Start from this model's weights and preset.")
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
    help="The share of files held back, to choose the threshold.",
)
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, metavar="N")
@click.option("--resume", is_flag=True, help="Carry on from the checkpoint in the output folder.")
@options.device
@options.encoder
def train(
    dataset: str,
    roots: tuple[Path, ...],
    labels: tuple[Path, ...],
    exclude: tuple[str, ...],
    preset: str | None,
    model: str | None,
    out: Path | None,
    epochs: int | None,
    generate: int | None,
    validation: float,
    seed: int,
    resume: bool,
    device: str,
    encoder: Path | None,
) -> None:
    """Train a model: its backbone on dense labels, then its perceiver."""
    from tpcli import training
    from tpcli.datasets.source import Source

    source = Source(roots or (Path("data", dataset),), exclude, labels, validation, seed, encoder)
    with progress_bar(log_steps=10) as progress:
        detector = training.starting_model(dataset, preset, model, epochs=epochs, generated=generate, seed=seed)
        folder = out or Path("runs", detector.preset.name)
        report = training.train(detector, dataset, source, folder, resume=resume, device=device, progress=progress)
    if report:
        peaks = f"coherence peaks alone: {report.peaks_f1:.3f}"
        click.echo(f"Validation F1 {report.f1:.3f} at threshold {report.threshold} ({peaks})")
    click.echo(
        plain(f"Wrote the model. Use it with: tpcli segment VIDEO --level {detector.preset.level} --model {folder}")
    )
