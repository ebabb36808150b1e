"""What a newcomer reads: help, tables, messages and bars."""

import os
import pty
import re
import shlex
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import layouts
import pytest
from click.testing import CliRunner

from tpcli.cli.main import main
from tpcli.export.formats import FORMATS


def help_of(*command):
    return CliRunner().invoke(main, [*command, "--help"], prog_name="tpcli", terminal_width=78).stdout


def test_the_list_of_commands_has_whole_summaries():
    listed = " ".join(help_of().split())
    for name, command in main.commands.items():
        assert f"{name} {' '.join(command.help.split(2 * chr(10))[0].split())}" in listed


@pytest.mark.parametrize("name", ["", *main.commands])
def test_help_fits_80_columns_explains_every_option_and_has_examples_that_parse(name):
    text = help_of(*name.split())
    assert max(map(len, text.splitlines())) <= 80
    examples = re.findall(r"^  tpcli (.*)", text.partition("Examples:")[2], re.MULTILINE)
    assert len(examples) in (2, 3)
    parent = main.context_class(main, **main.context_settings)
    for used, *words in map(shlex.split, examples):
        main.commands[used].make_context(used, [word for word in words if word != "--help"], parent)
    options = [option for option in main.commands.get(name, main).params if option.param_type_name == "option"]
    assert [option.name for option in options if not option.help or option.help.startswith("[")] == []


def test_every_format_has_its_purpose(run):
    rows = [line.split(maxsplit=1) for line in run("formats").stdout.splitlines()[3:]]
    assert sorted(name for name, _ in rows) == sorted(FORMATS)


def test_a_long_table_says_where_the_rest_is(run, movie):
    lines = run("segment", movie, "--max-length", 1, "--out", "o").stdout.splitlines()
    assert "150 shots" in lines[0] and len(lines) == 14
    assert lines[-1] == "... and 140 more, which are in o/movie.shot.csv"


def test_export_finds_the_record_as_split_does(run, refused, movie):
    assert "run tpcli segment on it first" in refused("export", movie, "--format", "edl")
    run("segment", movie)
    texts = [run("export", *given, "--format", "edl", "--out", "-").stdout for given in ([], [movie])]
    assert texts[0] == texts[1] and texts[0].count(" AX ") == 3


def test_a_second_split_does_not_claim_to_have_written_its_clips(run, movie):
    told = [run("split", movie, "--out", "o", "--mute").stderr.splitlines()[-1] for _ in range(2)]
    assert told == ["Wrote 3 clips in o", "Wrote nothing; kept 3 clips in o from an earlier run"]


def test_missing_keyframes_are_named_before_torchvision_is_asked_for(run, monkeypatch):
    layouts.moviescenes(Path("data/movienet"), {"tt1": [2, 2], "tt2": [1, 4]})
    for features in Path("data").rglob("*.npy"):
        features.unlink()
    monkeypatch.setitem(sys.modules, "torchvision.models", None)
    assert "has its video or keyframes" in run("train", "--dataset", "movienet", status=1).stderr.splitlines()[-1]


@pytest.mark.parametrize("no_color", ["", "1"])
def test_a_bar_has_its_true_total_at_once_and_colour_unless_told_not_to(no_color):
    code = "from tpcli.cli.terminal import *\nwith show_log(), progress_bar() as show: show('Working', 1, 7)\nsay('')"
    screen, line = pty.openpty()
    subprocess.run(
        [sys.executable, "-c", code],
        stderr=line,
        env={"TERM": "xterm", "NO_COLOR": no_color},
        check=True,
        cwd=Path(__file__).parents[1],
    )
    os.close(line)
    shown = b""
    with suppress(OSError):  # which is how Linux ends a terminal's output
        while block := os.read(screen, 65536):
            shown += block
    os.close(screen)
    assert set(re.findall(rb"\d+/\d+", shown)) == {b"1/7"} and (b"\x1b[35m" in shown) != bool(no_color)
