"""`tpcli eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tpcli.cli import options
from tpcli.cli.data_options import data_options, source_of
from tpcli.cli.help import Command
from tpcli.cli.terminal import counted, print_table, progress_bar
from tpcli.export.text import clock_time

if TYPE_CHECKING:
    from tpcli.evaluation.evaluate import Evaluation

MOST_VIDEOS = 200  # in the table; --json with --errors has them all


EXAMPLES = [
    ("Score a model that you trained", "tpcli eval --dataset movienet --model runs/movienet"),
    ("List the shot model's errors in your corrected videos", "tpcli eval --dataset folder --root corrected --errors"),
]


@click.command("eval", cls=Command, examples=EXAMPLES)
@data_options
@click.option(
    "--split",
    metavar="NAME",
    help="The part of the data set to score.  [default: the split that published figures are on]",
)
@click.option("--model", metavar="NAME|PATH", help="The model to score.  [default: the level's bundled model]")
@click.option(
    "--predictions",
    type=options.PATH,
    metavar="FILE|DIR",
    help="In place of a model, score this JSON file, record, CSV or EDL, or a folder of the last three.",
)
@options.threshold
@click.option("--json", "as_json", is_flag=True, help="Print one object of fractions in place of the table.")
@click.option("--errors", is_flag=True, help="List the missed and the false boundaries of each video.")
@options.device
def evaluate(
    dataset: str,
    level: str | None,
    split: str | None,
    model: str | None,
    predictions: Path | None,
    threshold: float | None,
    as_json: bool,
    errors: bool,
    device: str,
    **place: Any,
) -> None:
    """Score a model, or a file of predictions, by a data set's official rule."""
    from tpcli.evaluation import evaluate as evaluation

    with progress_bar(log_steps=4) as progress:
        result = evaluation.evaluate(
            dataset,
            source_of(dataset, **place),
            level=level,
            split=split,
            model=model,
            predictions=predictions,
            threshold=threshold,
            device=device,
            progress=progress,
        )
    if as_json:
        figures = result.scores.figures | {f"{key}_std": v for key, v in result.deviations.items()}
        caveats = {"missing": result.missing, "trained_on": result.trained_on, "split": result.other_split}
        stated = {key: value for key, value in caveats.items() if value}
        click.echo(json.dumps(figures | stated | ({"videos": _by_video(result)} if errors else {})))
        return
    if errors:
        _show_mistakes(result)
    _show_videos(result)
    _show(dataset, result)


def _by_video(result: "Evaluation") -> dict[str, Any]:
    return {v.item.id: {"f1": v.f1, "errors": [m._asdict() for m in v.mistakes()]} for v in result.videos}


def _show_mistakes(result: "Evaluation") -> None:
    rows = [
        (video.item.id, kind, None if time is None else clock_time(time, 3), frame, shot)
        for video in result.videos
        for kind, frame, time, shot in video.mistakes()
    ]
    names = ["Video", "Boundary", "Time", ">Frame", ">Shot"]
    known = [place for place in range(len(names)) if any(row[place] is not None for row in rows)]
    cells = [["" if row[place] is None else row[place] for place in known] for row in rows]
    print_table(counted(len(rows), "error"), [names[place] for place in known], cells)


def _show_videos(result: "Evaluation") -> None:
    from tpcli.evaluation.videos import rule_of

    videos = sorted(result.videos, key=lambda video: video.f1)[:MOST_VIDEOS]
    rows = [(v.item.id, f"{100 * v.f1:.1f}", v.hits, len(v.missed), len(v.false)) for v in videos]
    which = "Each video" if len(videos) == len(result.videos) else f"The worst {MOST_VIDEOS} videos"
    print_table(f"{which}: {rule_of(videos[0].item)}", ["Video", ">F1, %", ">Found", ">Missed", ">False"], rows)
    click.echo()


def _show(dataset: str, result: "Evaluation") -> None:
    scores = result.scores
    columns = {">Score, %": scores.figures, ">Deviation": result.deviations, ">The paper's, %": result.paper}
    columns = {title: figures for title, figures in columns.items() if figures}
    rows = [
        (scores.titles.get(key, key), *(f"{100 * own[key]:.2f}" if key in own else "" for own in columns.values()))
        for key in scores.figures
    ]
    print_table(f"{dataset}, {result.split}: {counted(result.items, 'video')}", ["Figure", *columns], rows)
    click.echo(f"Rule: {scores.rule}")
    if result.paper:
        click.echo("The paper's figures are its authors' own, for their models on the whole data set.")
