"""`tpcli models`."""

import click

from tpcli.cli.terminal import print_table


@click.command()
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
