"""Print docs/options.md from the commands' own help: python scripts/options_page.py > docs/options.md"""

import re

import click

from tpcli.cli.main import main

HEAD = """# Options

This page is generated from `--help` by `scripts/options_page.py`. An option that several commands share is explained
under the first of them. A TIME is [typed in several ways](commands.md#times).
"""


def page() -> str:
    sections, explained = [HEAD], set[tuple[str, str]]()
    for name, command in main.commands.items():
        context = click.Context(command, info_name=name)
        options = [option for option in command.params if isinstance(option, click.Option)]
        records = {option.opts[0]: option.get_help_record(context) for option in options}
        shared = [f"`{flag}`" for flag, record in records.items() if record in explained]
        rows = [_row(*record) for record in records.values() if record not in explained]
        explained.update(records.values())
        if rows:
            sections.append(f"## `tpcli {name}`\n\n| Option | Meaning |\n| --- | --- |\n" + "".join(rows))
        if shared:
            sections.append(f"It also takes {', '.join(shared)}.\n")
    return "\n".join(sections)


def _row(usage: str, meaning: str) -> str:
    cells = (f"`{usage}`", re.sub(r"(?<![\w`])(--[a-z-]+|<\w+>|\{\w+\}\S*\})", r"`\1`", " ".join(meaning.split())))
    return "| " + " | ".join(cell.replace("|", "\\|") for cell in cells) + " |\n"


if __name__ == "__main__":
    print(page(), end="")
