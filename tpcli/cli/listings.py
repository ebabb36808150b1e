"""`tpcli formats` and `tpcli models`."""

import click

from tpcli.cli.help import Command
from tpcli.cli.terminal import print_table
from tpcli.export.formats import PURPOSES

FORMAT_EXAMPLES = [
    ("Write two formats while segmenting", "tpcli segment movie.mp4 --format edl --format html"),
    ("Write another later, with no decoding", "tpcli export movie.mp4 --format otio"),
]
MODEL_EXAMPLES = [
    ("List them", "tpcli models"),
    ("Use an older one", "tpcli segment movie.mp4 --model shot-v1"),
]


@click.command(cls=Command, examples=FORMAT_EXAMPLES)
def formats() -> None:
    """List the formats that --format takes, and what each is for."""
    print_table("Formats", ["Name", "What it is for"], PURPOSES.items())


@click.command(cls=Command, examples=MODEL_EXAMPLES)
def models() -> None:
    """List the bundled models. Each one's card gives its data, scores and limits."""
    from tpcli.model.zoo import bundled_models, read_preset

    rows = []
    for name, path in bundled_models().items():
        preset = read_preset(path)
        rows.append(
            (name, preset.level, preset.threshold, f"{path.stat().st_size / 1e6:.1f} MB", path.with_suffix(".md"))
        )
    print_table("Bundled models", ["Name", "Level", ">Threshold", ">Size", "Card"], rows)
