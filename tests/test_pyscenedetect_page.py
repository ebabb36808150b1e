"""Both sides of every line of docs/pyscenedetect.md."""

import ast
import csv
import re
import shlex
import shutil
from collections import Counter
from contextlib import chdir
from pathlib import Path

import films
import pytest
import scenedetect
from click.testing import CliRunner
from scenedetect._cli import scenedetect as their_command
from scenedetect._cli.context import CliContext
from scenedetect._cli.controller import run_scenedetect

import tpcli

PAGE = (Path(__file__).parents[1] / "docs/pyscenedetect.md").read_text()
KINDS = (".mp4", ".jpg", ".html", ".edl", ".otio", ".xml")


def lines_under(heading):
    section = PAGE.partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    _, _, *rows = (line for line in section.splitlines() if line.startswith("|"))
    return [re.fullmatch(r"\| `(.*)` \| `(.*)` \|", row).groups() for row in rows]


@pytest.fixture(scope="module")
def inputs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("inputs")
    keyframes = ["-force_key_frames", "0.8,2", "-preset", "ultrafast"]
    movie = films.encode(folder / "movie.mp4", films.cut_together(20, 30, 40), *keyframes)
    (folder / "pictures").mkdir()
    films.ffmpeg("-i", movie, folder / "pictures/%04d.png")
    with chdir(folder):
        run_theirs("scenedetect -i movie.mp4 list-scenes")
    return folder


@pytest.fixture(autouse=True)
def a_folder_for_each_tool(in_empty_folder, inputs):
    for name in ("theirs", "ours"):
        shutil.copytree(inputs, name)


def run_theirs(line):
    context = CliContext()
    result = CliRunner().invoke(their_command, shlex.split(line)[1:], obj=context, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    run_scenedetect(context)


def files(folder):
    return Counter(path.suffix for path in Path(folder).rglob("*") if path.suffix in KINDS)


@pytest.mark.parametrize(("theirs", "ours"), lines_under("Commands"), ids=lambda line: line[:60])
def test_a_command_gives_the_same_cuts_and_as_many_files(run, theirs, ours):
    with chdir("theirs"):
        run_theirs(theirs if "list-scenes" in theirs else f"{theirs} list-scenes -o found")
    with chdir("ours"):
        for command in ours.split(" && "):
            run(*shlex.split(command)[1:])
    assert files("ours") == files("theirs")
    listed = max(Path("theirs").rglob("*-Scenes.csv"), key=lambda path: path.stat().st_mtime_ns)
    rows = csv.DictReader(listed.read_text().splitlines()[1:])
    shots = [(int(row["Start Frame"]) - 1, int(row["End Frame"])) for row in rows]
    if "split" in ours:
        clips = sorted(path for path in Path("ours").rglob("*.mp4") if path.name != "movie.mp4")
        seconds = [float(films.ffprobe(clip, "-show_format")["format"]["duration"]) for clip in clips]
        assert seconds == pytest.approx([(end - start) / 25 for start, end in shots])
    else:
        (record,) = Path("ours").rglob("*.tpcli.json")
        assert films.kept(tpcli.read_record(record)) == shots


def test_the_python_lines_give_the_same_values():
    names = {"theirs": {"scenedetect": scenedetect}, "ours": {"tpcli": tpcli}}
    for lines in lines_under("Python"):
        values = []
        for (folder, known), line in zip(names.items(), lines, strict=True):
            with chdir(folder):
                is_value = isinstance(ast.parse(line).body[0], ast.Expr)
                values.append(eval(line, known) if is_value else exec(line, known))
        assert values[0] == values[1], lines
    assert files("ours") == files("theirs") == {".mp4": 4}
