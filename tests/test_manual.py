"""The manual's walk-throughs run as they are written, and its links and its page of options are up to date.

Tests of their own run curation.md, review.md and pyscenedetect.md.
"""

import re
import runpy
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import films
import layouts
import numpy as np
import pytest
import talks

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *ROOT.glob("docs/*.md"), *ROOT.glob("weights/*.md")]


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    path = tmp_path_factory.mktemp("demo") / "demo.mp4"
    subprocess.run([sys.executable, ROOT / "examples/make_video.py", path], check=True)
    return path


def follow(run, page, more=None, after=None):
    """Run each command in the page's consoles, and find there the lines that it shows. `more` makes training small."""
    consoles = "".join(re.findall(r"```console\n(.*?)```", (ROOT / "docs" / page).read_text("utf-8"), re.DOTALL))
    steps = [step.splitlines() for step in re.split(r"^\$ ", consoles, flags=re.MULTILINE)[1:]]
    assert steps
    for command, *shown in steps:
        program, name, *words = shlex.split(command)
        if program == "tpcli":
            output = run(name, *words, *(more or {}).get(name, ())).output
        else:
            output = subprocess.check_output([program, name, *words], text=True)
        assert {line.rstrip() for line in shown} - {"..."} <= {line.rstrip() for line in output.splitlines()}, command
        if after:
            after()


def test_first_steps(run, demo):
    shutil.copy(demo, ".")
    follow(run, "commands.md", {"split": ["--speed=ultrafast"]})
    follow(run, "clips.md", {"split": ["--speed=ultrafast"]})


def test_a_master_back_into_an_editor(run, demo):
    films.ffmpeg("-i", demo, "-c", "copy", "-timecode", "01:00:00:00", "master.mov")
    follow(run, "editing.md")


def test_chapters_for_a_talk(run, words):
    """With subtitles in place of speech. The title server and training have tests of their own."""
    for media in (talks.still_video("lesson.mp4"), talks.still_video("talk.mp4"), talks.hum("episode.mp3")):
        media.with_suffix(".srt").write_text(talks.srt())
    Path("description.txt").write_text("My talk\n0:00 Bread\n0:30 Stars\n1:00 Bikes\n")
    run("segment", "talk.mp4", "--level", "chapter", "--format", "chaptered", "--container", "mkv")
    Path("talk.chapter.chaptered.mkv").rename("talk.mkv")
    commands = re.findall(
        r"^(?:\$ )?tpcli ((?:segment|export|split) .*)", (ROOT / "docs/chapters.md").read_text("utf-8"), re.MULTILINE
    )
    told = [run(*shlex.split(line, comments=True)).stdout for line in commands if not re.search("--title-", line)]
    assert told[0].startswith("0:00 ") and len(list(Path("clips").glob("*.mkv"))) == len(told[0].splitlines())
    assert Path("episode.chapter.chaptered.mp3").exists() and Path("talk.chapter.youtube.txt").exists()


def test_correcting_and_fine_tuning(run, movie):
    def correct():
        for table in Path("corrected").glob("*.csv"):
            table.write_text("start_frame\n0\n37\n")

    for name in ("corrected/a.mp4", "corrected/b.mp4", "others/c.mp4", "demo.mp4"):
        shutil.copy(movie, layouts.place(Path(name)))
    Path("others/c.csv").write_text("start_frame\n0\n37\n")
    few_steps = ["--epochs=1", "--set=backbone_schedule.steps=1", "--set=perceiver_schedule.steps=1"]
    follow(run, "corrections.md", {"train": few_steps}, correct)
    assert '"model": "mine"' in Path("demo.tpcli.json").read_text()


def test_the_paper_s_benchmarks(run):
    splits = {split: {f"tt{number}": [3, 4, 3]} for number, split in enumerate(("train", "val", "test"))}
    layouts.movienet(Path("data/movienet"), splits)
    Path("features").mkdir()
    for number in range(3):
        np.save(f"features/tt{number}.npy", np.eye(4)[np.repeat([0, 1, 2], [3, 4, 3])])
    Path("theirs.json").write_text('{"tt2": [[2, 1], [6, 1]]}')
    small = ["--features=features", "--epochs=1", "--set=backbone.width=8", "--set=perceiver.width=8"]
    small += [f"--set={stage}_schedule.steps=1" for stage in ("backbone", "perceiver")]
    follow(run, "datasets.md", {"train": small, "eval": ["--features=features"]})


def test_the_page_of_options_is_the_generated_one():
    assert (ROOT / "docs/options.md").read_text("utf-8") == runpy.run_path(ROOT / "scripts/options_page.py")["page"]()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, _, anchor in (
        link.partition("#") for link in re.findall(r"\]\((?!http)(.*?)\)", page.read_text("utf-8"))
    ):
        path = page.parent / target if target else page
        assert path.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", path.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", h.lower()).replace(" ", "-") for h in headings], (target, anchor)
