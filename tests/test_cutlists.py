import csv
import io
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from fractions import Fraction
from pathlib import Path
from random import Random

import films
import pytest
from films import kept, record_of

from tpcli.core.errors import RecordError
from tpcli.core.record import Boundary, Level
from tpcli.core.record_json import read_record
from tpcli.cutlists import cells
from tpcli.cutlists.reading import LARGEST_LIST, read_cut_list
from tpcli.export.csv import write_csv
from tpcli.export.detectors import write_pyscenedetect
from tpcli.export.edl import write_edl
from tpcli.video.file import read_times

CLEAN = [(0, 37), (37, 90), (90, 150)]
WRITERS = {"a.csv": write_csv, "a-Scenes.csv": write_pyscenedetect, "a.edl": write_edl}


@pytest.fixture(scope="module")
def record(movie):
    return record_of(movie)


@pytest.fixture
def read(movie):
    def invoke(text, name="a.csv", video=movie):
        Path(name).write_bytes(text.encode())
        return read_cut_list(Path(name), video)

    return invoke


def table(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def edited(text, changes):
    """`changes` gives new cells by row number and column name."""
    rows = list(csv.reader(io.StringIO(text)))
    top = next(index for index, row in enumerate(rows) if row[0] in ("number", "Scene Number"))
    for (number, column), value in changes.items():
        rows[top + number][rows[top].index(column)] = value
    return table(rows)


@pytest.mark.parametrize(
    ("name", "rate", "options"),
    [
        ("film.mkv", "24000/1001", []),
        ("drop.mov", "30000/1001", ["-timecode", "00:59:58;10", "-output_ts_offset", "7"]),
        ("midnight.mov", "25", ["-timecode", "23:59:58:00"]),
        ("varies.mp4", "25", ["-vf", "setpts='(N+2*max(0,N-50))/25/TB'", "-fps_mode", "vfr"]),
    ],
)
def test_every_list_comes_back_with_the_same_frames_and_times(read, monkeypatch, name, rate, options):
    record = record_of(films.encode(Path(name), films.cut_together(150), *options, rate=rate))
    for file, write in WRITERS.items():
        again = read(write(record, "shot"), file, Path(name))
        assert (again.video, again.segments("shot")) == (record.video, record.segments("shot"))
    decoded = read_times(Path(name), None)
    monkeypatch.delattr("tpcli.video.file.VideoFile.decoded_timeline")  # a saved record spares the decoding
    assert read_times(Path(name), record.video) == decoded


@pytest.mark.parametrize("name", ["a.csv", "a.edl"])
def test_transitions_and_dropped_segments_come_back(read, record, name):
    boundaries = (Boundary(37, 1.48, 1.0, "wipe", (30, 45)), Boundary(90, 3.6, 1.0, "cut", (90, 90)))
    record = replace(record, levels={"shot": Level("cut list", 0.0, boundaries, (0, 90))})
    again = read(WRITERS[name](record, "shot"), name)
    assert again == record
    Path("b.json").write_text(again.to_json())
    assert read_record(Path("b.json")) == record


def test_the_list_that_pyscenedetect_writes(movie):
    command = [sys.executable, "-m", "scenedetect", "-q", "-i", movie, "detect-content", "list-scenes"]
    subprocess.run(command, check=True)
    assert kept(read_cut_list(Path("movie-Scenes.csv"), movie)) == CLEAN
    with pytest.raises(RecordError, match=r"movie-Scenes.csv: it does not name its video; name the video with --video"):
        read_cut_list(Path("movie-Scenes.csv"))


@pytest.mark.parametrize(
    ("name", "end", "start"),
    [
        ("a.csv", {"end_frame": 40}, {"start_frame": 40}),
        ("a.csv", {"end": "1.6"}, {"start": "1,6"}),
        ("a.csv", {"end_timecode": "00:00:01:15"}, {"start_timecode": "0:00:01:15"}),
        ("a.csv", {"end": "0:01.6"}, {"start_frame": 40}),
        ("a.csv", {"end_frame": 40, "frames": 40}, {"start_frame": 40, "frames": 50}),
        ("a.csv", {"end_frame": 40, "end": 1.6}, {"start_frame": 40, "start": 1.6}),
        ("a.csv", {"end_frame": 40, "end_timecode": ""}, {"start": 1.6, "start_timecode": ""}),
        ("a-Scenes.csv", {"End Frame": 40}, {"Start Frame": 41}),
        ("a-Scenes.csv", {"End Timecode": "00:00:01.600"}, {"Start Time (seconds)": 1.6}),
        ("a-Scenes.csv", {"End Timecode": "00:00:01.600", "End Time (seconds)": 1.6}, {"Start Frame": 41}),
    ],
)
def test_the_column_that_was_changed_moves_the_cut(read, record, caplog, name, end, start):
    changes = {(row, column): value for row, new in ((1, end), (2, start)) for column, value in new.items()}
    assert kept(read(edited(WRITERS[name](record, "shot"), changes), name)) == [(0, 40), (40, 90), (90, 150)]
    assert len(re.findall(r"line \d: going by .* not by ", caplog.text)) == 2


def test_rows_may_be_deleted_added_and_sorted(read, record):
    header, first, _, third = write_csv(record, "shot").splitlines()
    again = read("\n".join([header, third, ",50,60", first, ",,,,2.8,3"]))
    assert kept(again) == [(0, 37), (50, 60), (70, 75), (90, 150)]
    assert again.levels["shot"].dropped == (37, 60, 75)


@pytest.mark.parametrize(
    "text",
    [
        "start_frame\n0\n37\n90",
        "Start;End\n0;1,48\n1,48s;00:03.6\n;\n3,6",
        "start_frame,frames\n0,37\n37,53\n90.0,60",
        "Start Frame,End Frame\n1,37\n38,90\n91,150",
        "Start Frame,End Frame\n0,37\n37,90\n90,150",
        "note,start_timecode,end_timecode\nfirst,,00:00:01:12\n# aside\n,,00:00:03:15\n,00:00:03:15,",
    ],
)
def test_a_typed_list_needs_few_columns(read, text):
    assert kept(read(text)) == CLEAN


def respelled(cell, random_style):
    """A cell as one spreadsheet or another saves it."""
    mark, places, clock = random_style
    if parts := re.fullmatch(r"00:(\d\d):(\d\d\.\d+)", cell):
        return clock.format(parts[1], float(parts[2]), int(float(parts[2]))).replace(".", mark)
    return f"{round(float(cell), places):g}".replace(".", mark) if re.fullmatch(r"\d+\.\d+", cell) else cell


@pytest.mark.parametrize("seed", range(30))
def test_a_spreadsheet_s_copy_gives_the_same_cuts(read, record, caplog, seed):
    random = Random(seed)
    name = random.choice(["a.csv", "a-Scenes.csv"])
    clock = random.choice(["{0}:{1:04.1f}", "0:{0}:{2:02}", "12:{0}:{2:02} AM", "00:{0}:{1:06.3f}"])
    style = (random.choice(".,"), random.choice([1, 2, 6]), clock)
    case = random.choice([str.upper, str.lower, str.title])
    rows = [[case(respelled(c, style)) for c in row] for row in csv.reader(io.StringIO(WRITERS[name](record, "shot")))]
    rows = [["Cuts, start to end"], *rows][random.randrange(2) :]
    rows.insert(random.randrange(len(rows)), random.choice([[], [""] * 9]))
    quoting = random.choice([csv.QUOTE_ALL, csv.QUOTE_MINIMAL])
    text = table(
        rows, delimiter=random.choice(",;\t"), lineterminator=random.choice(["\n", "\r\n", "\r"]), quoting=quoting
    )
    assert kept(read(random.choice(["", "\ufeff"]) + text, name)) == CLEAN
    assert caplog.text == ""


@pytest.mark.parametrize(
    ("text", "column", "frames"),
    [
        ("1,234", ["0"], 1234),
        ("1.000", ["0", "1.000"], 1000),
        ("37.000", ["0.000", "37.000"], 37),
        ("1\u00a0234", [], 1234),
        ("1.234.567", [], 1234567),
        ("1.234,00", [], 1234),
        ("1.23E+03", [], 1230),
    ],
)
def test_frame_numbers_with_thousands_and_decimals(text, column, frames):
    assert cells.frame_count(text, column) == frames


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({(1, "end_frame"): 40}, "line 3: it overlaps line 2, by 3 of its frames"),
        ({(3, "end_frame"): 151}, r"line 4: it passes the film's end \(150 frames, 6 s"),
        ({(3, "end"): 6.1}, "line 4: it passes the film's end"),
        ({(1, "start_frame"): -1}, "line 2: it starts before the film does"),
        ({(2, "end_frame"): 37}, "line 3: its end, frame 37, is not after its start"),
        ({(2, "end_frame"): 80, (2, "end"): 3}, "line 3: end_frame 80 and .* disagree"),
        ({(2, "end_frame"): "soon"}, "line 3: end_frame is 'soon', which is not a number"),
        ({(2, "end_frame"): "80.5"}, "line 3: .* not a whole number"),
        ({(2, "end_timecode"): "00:00:03:25"}, "line 3: .* no timecode at 25 fps"),
        ({(2, "level"): "act"}, "line 3: level is 'act'"),
    ],
)
def test_a_wrong_row_is_refused_with_its_line(read, record, changes, message):
    with pytest.raises(RecordError, match=f"^a.csv: {message}"):
        read(edited(write_csv(record, "shot"), changes))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "", "no header row"),
        ("a.csv", "start,end\n", "no rows"),
        ("a.csv", "start,end\n0,1,48", "line 2: it has more cells than the header"),
        ("a.csv", "number,start,end\n1;0;1.48", "line 2: its cells are not parted by ','"),
        ("a.csv", "start,Start\n0,1", "line 1: two columns"),
        ("a.csv", 'start,end,note\n0,1,"x\n1,2,y\n2,3,z\n', "line 2: a quotation mark is not closed"),
        ("a.csv", "start,start_frame\n1,30", "line 2: .* disagree"),
        ("a.edl", "TITLE: x\n", "no picture event"),
        ("a.edl", "\n001 AX V C 00:00:00:00 00:00:01:00 00:00:00:00", "line 2: an event needs four timecodes"),
        ("a.edl", "1 AX V C 00:00:00:00 00:00:07:00 00:00:00:00 00:00:07:00", "line 1: it passes the film's end"),
    ],
)
def test_a_wrong_file_is_refused_with_its_cause(read, name, text, message):
    with pytest.raises(RecordError, match=f"^{name}: {message}"):
        read(text, name)


def test_a_huge_or_missing_list_is_refused():
    with pytest.raises(RecordError, match=r"a\.csv: No such file"):
        read_cut_list(Path("a.csv"))
    with Path("a.csv").open("wb") as file:
        file.truncate(LARGEST_LIST + 1)
    with pytest.raises(RecordError, match="16 MB"):
        read_cut_list(Path("a.csv"))


EDITOR_S_EDL = """Reel 1, 2nd pass
TITLE: demo
FCM: NON-DROP FRAME

001  BL       V     C        00:00:00:00 00:00:09:00 00:59:51:00 01:00:00:00
002  AX       AA/V  C        00:00:00:00 00:00:01:02 01:00:00:00 01:00:01:02
* FROM CLIP NAME: movie.mp4
003  AX       A2    C        00:00:00:00 00:00:06:00 01:00:00:00 01:00:06:00
* FROM CLIP NAME: music.wav
004  AX       V     C        00:00:01:02 00:00:01:02 01:00:01:02 01:00:01:02
004  AX       V     D    020 00:00:01:02 00:00:03:15 01:00:01:02 01:00:03:15
* FROM CLIP NAME: movie.mp4
* TO CLIP NAME: movie.mp4
005  AX       V     C        00:00:03:15 00:00:06:00 01:00:03:15 01:00:06:00
"""


@pytest.mark.parametrize(
    "respell",
    [
        str,
        str.lower,
        lambda text: "\ufeff" + text.replace("\n", "\r\r"),
        *(lambda text, gap=gap: re.sub(r"(?m)^\d.*", lambda m: gap.join(m[0].split()), text) for gap in "\t;,"),
    ],
)
def test_an_editor_s_edl(read, respell):
    record = read(respell(EDITOR_S_EDL), "a.EDL")
    assert kept(record) == CLEAN
    assert record.levels["shot"].boundaries[0] == Boundary(37, 1.48, 1.0, "dissolve", (27, 47))


@pytest.mark.parametrize("name", ["a.csv", "a.edl"])
def test_timecode_that_counts_from_another_start(read, record, caplog, name):
    again = read(WRITERS[name](replace(record, video=replace(record.video, timecode="10:00:00:00")), "shot"), name)
    assert kept(again) == CLEAN
    assert "counts from 10:00:00:00, and the video's from 00:00:00:00" in caplog.text


def test_an_edl_s_saved_record_gives_its_video_and_its_start(read, record):
    record = replace(record, video=replace(record.video, timecode="00:00:01:00"))
    Path("a.b.tpcli.json").write_text(record.to_json())
    again = read(write_edl(record, "shot"), "a.b.scene.edl", None)
    assert (again.video, again.asked, kept(again)) == (record.video, "scene", CLEAN)


def test_a_moved_video_is_found_beside_its_list(read, record, movie):
    text = write_csv(record, "shot").replace(str(movie), r"C:\Films\movie.mp4")
    Path("moved").mkdir()
    with pytest.raises(RecordError, match="is not there; name the video with --video"):
        read(text, "moved/a.csv", None)
    shutil.copy(movie, "moved")
    assert read(text, "moved/a.csv", None).video.path == Path("moved/movie.mp4").absolute()


def test_one_table_of_several_videos_and_levels(read, record, make_record):
    scenes = replace(record, levels={"scene": Level("", 0.5, record.levels["shot"].boundaries[1:])})
    text = (
        write_csv(make_record([9], 900, Fraction(30)), "shot") + write_csv(scenes, "scene") + write_csv(record, "shot")
    )
    again = read(text)
    assert (kept(again, "shot"), kept(again, "scene")) == (CLEAN, [(0, 90), (90, 150)])
    with pytest.raises(RecordError, match="several videos"):
        read(text, video=None)


@pytest.mark.parametrize("name", WRITERS)
def test_a_damaged_list_is_refused_in_one_line_or_is_a_valid_record(read, record, monkeypatch, name):
    times = read_times(record.video.path, None)
    monkeypatch.setattr("tpcli.video.file.read_times", lambda *_: times)
    random, clean = Random(name), WRITERS[name](record, "shot")
    scraps = ["", "\n", '"', ",", ";", ":", "-", ".", "9", "0", "1e99", "9" * 400, "\0", " ", "nan", "\u0663", "\u00b2"]
    for _ in range(250):
        text = clean
        for _ in range(random.randint(1, 3)):
            place = random.randrange(len(text))
            text = text[:place] + random.choice(scraps) + text[place + random.randrange(4) :]
        try:
            again = read(text, name)
        except RecordError as error:
            assert re.fullmatch(f"{name}: .{{5,400}}", str(error))
        else:
            Path("b.json").write_text(again.to_json())
            assert read_record(Path("b.json")) == again
