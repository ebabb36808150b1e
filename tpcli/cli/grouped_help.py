"""A command whose help shows its options in groups, and ends with examples."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import click


class GroupedCommand(click.Command):
    def __init__(
        self, *args: Any, groups: Mapping[str, Collection[str]], examples: Sequence[tuple[str, str]], **kwargs: Any
    ) -> None:
        """`groups` gives each title the names of its parameters. An example is its purpose and its command."""
        super().__init__(*args, **kwargs)
        self.groups, self.examples = groups, examples

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        rows = {option.name: row for option in options if (row := option.get_help_record(ctx))}
        for title, names in {**self.groups, "Other options": list(rows)}.items():
            with formatter.section(title):
                formatter.write_dl([rows.pop(name) for name in names if name in rows])

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Examples"):
            for purpose, command in self.examples:
                formatter.write(f"  # {purpose}\n  {command}\n")
