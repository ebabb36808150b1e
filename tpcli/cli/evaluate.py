"""`tpcli eval`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from tpcli.cli import options
from tpcli.cli.data_options import data_options, source_of
from tpcli.cli.terminal import counted, print_table, progress_bar

if TYPE_CHECKING:
    from tpcli.evaluation import Evaluation


@click.command("eval")
@data_options
@click.option("--split", metavar="NAME", help="[default: the split that published figures are on]")
@click.option("--model", metavar="NAME|PATH", help="[default: the level's bundled model]")
@click.option("--predictions", type=options.PATH, metavar="FILE", help="Score this JSON file in place of a model.")
@options.threshold
@click.option("--json", "as_json", is_flag=True, help="Print one object of fractions in place of the table.")
@options.device
def evaluate(
    dataset: str,
    level: str | None,
    split: str | None,
    model: str | None,
    predictions: Path | None,
    threshold: float | None,
    as_json: bool,
    device: str,
    **place: Any,
) -> None:
    """Score a model, or a file of predictions, by a data set's official rule."""
    from tpcli import evaluation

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
        click.echo(json.dumps(result.scores.figures | {f"{key}_std": v for key, v in result.deviations.items()}))
    else:
        _show(dataset, result)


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
