"""The layout of `--help`: whole summaries, options in groups, and examples at the end."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import click

Examples = Sequence[tuple[str, str]]  # each one's purpose, and its command


class Command(click.Command):
    def __init__(
        self, *args: Any, examples: Examples, groups: Mapping[str, Collection[str]] | None = None, **kwargs: Any
    ) -> None:
        """`groups` gives each title the names of its parameters."""
        super().__init__(*args, **kwargs)
        self.groups, self.examples = groups or {}, examples

    def get_short_help_str(self, limit: int = 45) -> str:
        """Click would cut it off at the limit, though its list of commands can wrap."""
        return " ".join((self.help or "").partition("\n\n")[0].split())

    def format_options(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        options = [option for option in self.get_params(ctx) if isinstance(option, click.Option)]
        rows = {option.name: row for option in options if (row := option.get_help_record(ctx))}
        for title, names in {**self.groups, "Other options" if self.groups else "Options": list(rows)}.items():
            with formatter.section(title):
                formatter.write_dl([rows.pop(name) for name in names if name in rows], col_max=24)

    def format_epilog(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        write_examples(self.examples, formatter)


def write_examples(examples: Examples, formatter: click.HelpFormatter) -> None:
    with formatter.section("Examples"):
        for purpose, command in examples:
            formatter.write(f"  # {purpose}\n  {command}\n")
