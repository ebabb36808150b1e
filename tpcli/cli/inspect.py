"""`tpcli inspect`."""

from pathlib import Path

import click

from tpcli.cli import options
from tpcli.cli.help import Command
from tpcli.cli.terminal import progress_bar, say
from tpcli.core.errors import OutputError
from tpcli.core.files import prepare_folder
from tpcli.core.outputs import Origin, OutputFolder
from tpcli.core.record import LEVELS
from tpcli.core.settings import AudioTrack

EXAMPLES = [
    ("Draw what the shot model sees one minute in", "tpcli inspect movie.mp4 --at 60s"),
    ("Draw the scene model's busiest window, as a PDF", "tpcli inspect movie.mp4 --level scene --out scenes.pdf"),
]


@click.command(cls=Command, examples=EXAMPLES)
@click.argument("video", type=options.PATH)
@click.option(
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    help="Which model to look into.  [default: the model's, or shot]",
)
@click.option("--model", metavar="NAME|PATH", help="The model.  [default: the level's bundled model]")
@click.option("--at", metavar="TIME", help="The middle of the window to draw.  [default: the busiest window]")
@click.option(
    "--out", type=options.PATH, metavar="FILE", help="A .png, .svg or .pdf file.  [default: STEM.LEVEL.inspect.png]"
)
@options.overwrite
@options.threshold
@options.device
@options.encoder
@options.audio_track
@options.subtitles
def inspect(
    video: Path,
    level: str | None,
    model: str | None,
    at: str | None,
    out: Path | None,
    overwrite: bool,
    threshold: float | None,
    device: str,
    encoder: Path | None,
    audio_track: AudioTrack,
    subtitles: str | None,
) -> None:
    """Draw what a model sees in one window of a video: coherence scores, predictions and attention."""
    from tpcli.evaluation.inspection import look_inside
    from tpcli.evaluation.window_plot import SUFFIXES, plot_window

    if out and out.suffix.lower() not in SUFFIXES:
        raise OutputError(f"{out}: give --out a file that ends in {', '.join(SUFFIXES)}")
    output = OutputFolder(out.parent if out else Path(), Origin(video), overwrite)
    prepare_folder(output.folder)
    if out:
        output.check(out.name)
    with progress_bar() as progress:
        view = look_inside(
            video,
            level,
            model,
            at,
            threshold,
            device=device,
            encoder=encoder,
            audio_track=audio_track,
            subtitles=subtitles,
            progress=progress,
        )
    out = out or Path(f"{video.stem}.{view.preset.level}.inspect.png")
    output.write(out.name, plot_window(view, out.suffix))
    say(f"Wrote {out}: frames {view.frames[0]} to {view.frames[-1]}")
