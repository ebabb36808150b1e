"""Lists with other column names, titles and missing rows, and what the record beside a list adds to it."""

import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import films
import pytest
from films import kept, record_of

import tpcli
from tpcli import Content, Controls, RecordError
from tpcli.cutlists.reading import read_cut_list

TWO = [(0, 50), (100, 125)]


@pytest.fixture(scope="module")
def record(movie):
    return record_of(movie)


@pytest.fixture
def read(movie):
    def invoke(text, name="a.csv", **options):
        Path(name).write_text(text)
        return read_cut_list(Path(name), movie, **options)

    return invoke


def without_row(name, start):
    lines = Path(name).read_text().splitlines()
    Path(name).write_text("\n".join(line for line in lines if not line.startswith(start)))


def test_the_usual_names_of_columns_in_any_spelling(read, caplog):
    random = Random(1)
    units = {
        "{}": str,
        "{} (s)": str,
        "{}_sec": str,
        "{} time": lambda seconds: f"0:0{seconds}",
        "{}_tc": lambda seconds: f"00:00:0{seconds}:00",
        "TC {}": lambda seconds: f"00:00:0{seconds}:00",
        "{} [ms]": lambda seconds: f"{seconds * 1000:,}".replace(",", "."),
        "{}_frames": lambda seconds: str(seconds * 25),
    }
    for _ in range(80):
        first, (second, unit) = random.choice(["start", "In", "from", "BEGIN"]), random.choice([*units.items()])
        last = random.choice(["end", "stop", "Finish", "out", "to", "duration", "Length"])
        ends = (2, 1) if last in ("duration", "Length") else (2, 5)
        text = f"{first},{second.format(last)}\n0,{unit(ends[0])}\n4,{unit(ends[1])}"
        assert kept(read(text)) == TWO, text
    assert "not used" not in caplog.text


def test_a_length_of_unclear_unit_is_refused_and_an_unused_column_named(read, caplog):
    with pytest.raises(RecordError, match="'duration' may be frames or seconds"):
        read("start_frame,duration\n0,2\n100,1")
    with pytest.raises(RecordError, match="two columns, 'end' and 'stop', mean the same"):
        read("start,end,stop\n0,2,3")
    read("No.,start,bis,note\n1,0,2,fine\n2,4,5,dark")
    assert caplog.messages == ["a.csv: its column 'bis' is not used; if it ends the rows, call it end"]


def test_a_note_above_the_header_is_no_header_and_a_manifest_s_clips_are_no_segments(read, caplog):
    assert kept(read("From,Alice\nnumber,start\n1,0\n2,4")) == [(0, 100), (100, 150)]
    assert kept(read("start_frame,clip_start_frame,clip_frames\n0,0,105\n100,95,55")) == [(0, 100), (100, 150)]
    assert caplog.text == ""


def test_frames_count_from_zero_in_a_list_that_has_a_frame_zero(read):
    assert kept(read("start_frame,length_frames\n0,50\n100,25")) == TWO


@pytest.mark.parametrize("column", ["title", "Chapter Title", "Name"])
def test_titles_are_read_and_saved(read, column):
    record = read(f"{column},start\n#1 fan,0\n,1\n\"'Tis, café\",2\n'=sum,3\nStart,4")
    tpcli.save(record, "out", [])
    titles = [segment.title for segment in tpcli.read_record("out/movie.tpcli.json").segments("shot")]
    assert titles == ["#1 fan", None, "'Tis, café", "=sum", "Start"]


def test_titles_in_an_unknown_encoding_are_not_mangled_in_silence(movie):
    Path("a.csv").write_bytes("start,title\n0,夕食の時間\n".encode("shift_jis"))
    with pytest.raises(tpcli.RecordError, match="save it as CSV UTF-8"):
        read_cut_list(Path("a.csv"), movie)


@pytest.mark.parametrize(("name", "row"), [("csv", "2,"), ("edl", "002")])
def test_a_deleted_row_is_named_and_can_be_merged(run, record, name, row):
    tpcli.save(record, ".", [name])
    without_row(f"movie.shot.{name}", row)
    command = ["export", f"movie.shot.{name}", "--format", "transnet", "--out", "-"]
    assert "no row has frames 37 to 89 (1.48 s to 3.60 s)" in run(*command).stderr
    merged = run(*command, "--merge-gaps")
    assert (merged.stdout.split(), merged.stderr) == (["0", "89", "90", "149"], "")


def test_split_merges_gaps_in_a_list_only(run, refused, movie):
    Path("a.csv").write_text("start,stop\n1,2\n4,5")
    run("split", "a.csv", "--video", movie, "--merge-gaps", "--out", "clips")
    assert [len(films.frame_numbers(clip)) for clip in sorted(Path("clips").glob("*.mp4"))] == [100, 50]
    assert "goes with a CSV or an EDL" in refused("split", movie, "--merge-gaps", "--out", "clips")


@pytest.mark.parametrize("name", ["csv", "edl"])
def test_the_record_gives_a_list_its_content_its_range_and_its_forced_boundaries(record, caplog, name):
    record = replace(record, content=Content(blank=((90, 150),)))
    tpcli.save(tpcli.select(record, controls=Controls(start=10, end=140, max_length=50)), ".", [name])
    again = read_cut_list(Path(f"movie.shot.{name}"), merge_gaps=True)
    assert kept(again) == [(10, 37), (37, 64), (64, 90), (90, 140)]
    assert [b.kind for b in again.levels["shot"].boundaries] == ["range", "cut", "forced", "cut", "range"]
    assert [segment.blank for segment, _ in again.openings("shot")] == [False, False, False, True]
    read_cut_list(Path(f"movie.shot.{name}"))
    assert caplog.text == ""


@pytest.mark.parametrize("name", ["csv", "edl"])
def test_a_list_of_a_replaced_video_is_refused_and_lends_no_content_to_one_that_is_named(movie, name):
    tpcli.save(replace(record_of(Path(shutil.copy(movie, "a.mp4"))), content=Content()), ".", [name])
    Path(".tpcli-written").unlink()
    films.encode(Path("a.mp4"), films.cut_together(150))
    with pytest.raises(tpcli.RecordError, match="made from another video"):
        read_cut_list(Path(f"a.shot.{name}"))
    assert read_cut_list(Path(f"a.shot.{name}"), Path("a.mp4")).content is None
