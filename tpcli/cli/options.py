"""Options that mean the same in every command."""

from collections.abc import Callable
from dataclasses import fields
from functools import wraps
from pathlib import Path
from typing import Any

import click

from tpcli.cli.terminal import be_quiet
from tpcli.core.settings import (
    CODECS,
    CONTAINERS,
    DEFAULT_NAME,
    DROPPABLE,
    FITS,
    NAME_FIELDS,
    SPEEDS,
    AudioTrack,
    ClipSettings,
    Controls,
    Titling,
)

Command = Callable[..., Any]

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
new_threshold = click.option(
    "--threshold", type=float, metavar="P", help="The lowest score to keep. Lower finds more.  [default: the record's]"
)
quiet = click.option(
    "--quiet",
    "-q",
    is_flag=True,
    expose_value=False,
    callback=lambda context, option, asked: be_quiet() if asked else None,
    help="Show no progress, notes or table of segments; only warnings and errors.",
)
crop = click.option("--crop", metavar="W:H:LEFT:TOP", help="Let the models see only this part of the picture.")
video = click.option(
    "--video", type=PATH, metavar="FILE", help="The video of a record or a list, if it has moved or is not named."
)
merge_gaps = click.option(
    "--merge-gaps", is_flag=True, help="Join the frames that a CSV or EDL leaves out to the row before them."
)
name = click.option(
    "--name",
    default=DEFAULT_NAME,
    show_default=True,
    metavar="TEMPLATE",
    help=f"How to name clips and stills, with the fields {', '.join(NAME_FIELDS)}.",
)
subtitles = click.option(
    "--subtitles",
    metavar="FILE|speech|none",
    help="Where the words come from.  [default: a file beside the video, a text track or, for chapters, speech]",
)
chapters = click.option("--chapters", is_flag=True, help="Take the cuts and titles from the video's own chapters.")
keep_location = click.option(
    "--keep-location", is_flag=True, help="Keep the place of filming in the tags of clips and chaptered copies."
)
manifest = click.option(
    "--manifest", type=PATH, metavar="FILE", help="List every segment in one .csv, .jsonl or .parquet file."
)
shards = click.option("--shards", type=PATH, metavar="DIR", help="Also pack the clips into WebDataset tars there.")
overwrite = click.option(
    "--overwrite", is_flag=True, help="Replace files even if they were edited, or are of another video."
)


def _audio_track(context: click.Context, option: click.Parameter, text: str | None) -> AudioTrack:
    if text is None:
        return "first"
    if text.lower() == "none":
        return None
    if not text.isdecimal():
        raise click.BadParameter(f"{text!r} is neither a track's number, from 0, nor none")
    return int(text)


audio_track = click.option(
    "--audio-track",
    metavar="N|none",
    callback=_audio_track,
    help="The audio that the scene and chapter models hear, counted from 0.  [default: the first track]",
)


def _gathered(name: str, settings: type, *options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    """Add an option for each field of the dataclass `settings`, and hand the command one of those as `name`."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def gather(**given: Any) -> Any:
            values = {field.name: given.pop(field.name) for field in fields(settings)}
            return command(**given, **{name: settings(**values)})

        decorated: Command = gather
        for option in reversed(options):
            decorated = option(decorated)
        return decorated

    return decorate


controls = _gathered(
    "controls",
    Controls,
    click.option(
        "--start",
        metavar="TIME",
        help="Leave out what lies before. A TIME is frames (120), seconds (4.8s), 00:00:04.800 or 00:00:04:20.",
    ),
    click.option("--end", metavar="TIME", help="Leave out what lies from here on."),
    click.option("--count", type=int, metavar="N", help="Give the N best segments, fairly spread."),
    click.option("--min-length", metavar="TIME", help="Merge a shorter segment with a neighbour."),
    click.option("--max-length", metavar="TIME", help="Divide a longer segment evenly."),
    click.option("--drop-short", is_flag=True, help="Leave short segments out, rather than merge them."),
    click.option(
        "--drop",
        type=click.Choice(DROPPABLE, case_sensitive=False),
        multiple=True,
        help="Leave such segments out; may be repeated. With blank, no clip holds a blank frame.",
    ),
    click.option(
        "--where",
        multiple=True,
        metavar="CONDITION",
        help="Keep only such segments, as in 'motion>0.02', 'brightness>0.1' or 'sharpness>0.03'; may be repeated.",
    ),
    click.option("--timecode", metavar="HH:MM:SS:FF", help="The first frame's timecode.  [default: the video's own]"),
)
titling = _gathered(
    "titling",
    Titling,
    click.option("--titles", is_flag=True, help="Give the scenes titles from their words, as chapters have."),
    click.option(
        "--title-server",
        metavar="URL",
        help="Send the words to this OpenAI-compatible server for titles.  [default: titles are made on this machine]",
    ),
    click.option("--title-model", metavar="NAME", help="The model that the title server is to use."),
)
clips = _gathered(
    "clips",
    ClipSettings,
    click.option("--copy", is_flag=True, help="Copy clips without encoding. Cuts move to keyframes."),
    click.option(
        "--container",
        type=click.Choice(CONTAINERS, case_sensitive=False),
        help="The clips' kind of file.  [default: the video's]",
    ),
    click.option(
        "--codec", type=click.Choice(CODECS, case_sensitive=False), help="The clips' codec.  [default: suits the video]"
    ),
    click.option(
        "--crf", type=int, metavar="N", help="The quality of clips, from 0 (best) to 51.  [default: 18 in H.264]"
    ),
    click.option(
        "--speed",
        type=click.Choice(SPEEDS, case_sensitive=False),
        metavar="NAME",
        help=f"The speed of encoding, from {SPEEDS[0]} to {SPEEDS[-1]} as in x264.  [default: veryfast]",
    ),
    name,
    click.option(
        "--trim-transitions", is_flag=True, help="Leave the frames of dissolves, fades and wipes out of clips."
    ),
    click.option("--trim", metavar="TIME", help="Take this much off both ends of each clip."),
    click.option("--handles", metavar="TIME", help="Add this much of the video to both ends of each clip."),
    click.option("--scale", metavar="W:H", help="The size of clips. A side of -2 keeps the shape, as in ffmpeg."),
    click.option(
        "--fit",
        type=click.Choice(FITS, case_sensitive=False),
        help="Bring a picture of another shape to the --scale by cutting off its sides, or by adding black.",
    ),
    click.option("--fps", metavar="N", help="The frame rate of clips.  [default: the video's]"),
    click.option("--mute", is_flag=True, help="Leave the audio out of clips."),
    click.option("--ffmpeg-args", metavar="TEXT", help="More of ffmpeg's output options for each clip."),
    keep_location,
)
