"""Options that mean the same in every command."""

from pathlib import Path

import click

PATH = click.Path(path_type=Path, readable=False)  # unchecked: the command names what is wrong, in one line

device = click.option(
    "--device",
    type=click.Choice(["auto", "cpu", "cuda", "mps"], case_sensitive=False),
    default="auto",
    help="Where the models run. The default takes CUDA when there is one.",
)
encoder = click.option(
    "--encoder",
    type=PATH,
    metavar="DIR",
    envvar="TPCLI_ENCODER",
    show_envvar=True,
    help="A folder with the image encoder for events and scenes, in place of fetching it.",
)
threshold = click.option(
    "--threshold", type=float, metavar="P", help="The lowest score to keep. Lower finds more.  [default: the model's]"
)
