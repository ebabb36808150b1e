"""A person's corrections: kept through later runs, and preferred as labels to anything that a model wrote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import films
import layouts
import pytest
from films import kept, record_of

import tpcli
from tpcli import Boundary, Controls, Correction, Level, read_record
from tpcli.core.errors import DatasetError
from tpcli.datasets.cache import Cache
from tpcli.datasets.catalogue import Dataset
from tpcli.datasets.source import Source
from tpcli.editing.corrections import keep_corrections
from tpcli.model.zoo import DEFAULT_MODELS, find_model, load_model

OTHER_MODEL = Path(__file__).parent / "stored/tiny-shot-v1.safetensors"
RECORD = Path("in/a.tpcli.json")
MOVED = (Correction(37, "removed"), Correction(40, "set"))


@pytest.fixture
def found(movie):
    """The record of a model that found 37 and 90 in in/a.mp4."""
    Path("in").mkdir()
    return record_of(Path(shutil.copy(movie, "in/a.mp4")))


def level_of(*frames, kind="cut", **fields):
    return Level("any", 0.5, tuple(Boundary(n, n / 25, 0.9, kind, (n, n)) for n in frames), **fields)


def corrected(record, **levels):
    levels = levels or {"shot": level_of(40, 90, corrections=MOVED, reviewed=True, titles=((40, "Mine"),))}
    return replace(record, levels=record.levels | levels)


def cuts(record, level="shot"):
    return [boundary.frame for boundary in record.levels[level].boundaries]


def items(level="shot"):
    return Dataset("folder", Source((Path("in"),)), level).read("all")


def labels(level="shot"):
    return [label.position for item in items(level) for label in item.labels]


def as_first_release(record):
    stored = json.loads(record.to_json())
    del stored["checksums"]
    for level in stored["levels"].values():
        del level["reviewed"], level["corrections"], level["candidates"]
    return stored


def saved_by_the_page(record):
    RECORD.write_text(corrected(record).to_json())


def saved_by_the_first_page(record):
    stored = as_first_release(corrected(record))
    RECORD.write_text(json.dumps(stored, separators=(",", ":")) + "\n")


def edited_by_hand(record):
    stored = json.loads(corrected(record, shot=level_of(40, 90, titles=((40, "Mine"),))).to_json())
    RECORD.write_text(json.dumps(stored | {"checksums": json.loads(record.to_json())["checksums"]}) + "\n")


@pytest.mark.parametrize("correct", [saved_by_the_page, saved_by_the_first_page, edited_by_hand])
def test_corrections_outlive_another_model(run, found, correct):
    tpcli.save(found, "in")
    correct(found)
    edited = RECORD.read_bytes()
    for options in ([], ["--overwrite"], ["--count", 2]):
        result = run("segment", "in/a.mp4", "--out", "in", "--model", OTHER_MODEL, *options)
        assert "keeping the shots that a person corrected" in result.stderr
        assert [(s.start_frame, s.title) for s in read_record(RECORD).segments("shot")] == [
            (0, None),
            (40, "Mine"),
            (90, None),
        ]
        assert labels() == [40, 90]
    assert len(Path("in/a.shot.csv").read_text().splitlines()) == 3
    assert [path.read_bytes() for path in Path("in").glob("*.bak")] == [edited]


def test_saving_from_python_keeps_them_and_offers_the_new_cuts_as_candidates(found):
    saved_by_the_page(found)
    tpcli.save(replace(found, levels={"shot": level_of(38, 91, 120)}), "in")
    level = read_record(RECORD).levels["shot"]
    assert (level.corrections, [candidate.frame for candidate in level.candidates]) == (MOVED, [120])
    assert cuts(tpcli.select(read_record(RECORD), threshold=0.5)) == [40, 90, 120]


def test_corrections_of_a_replaced_video_are_given_up_only_when_asked(run, refused, found):
    tpcli.save(corrected(found), "in")
    before = RECORD.read_bytes()
    films.encode(Path("in/a.mp4"), films.cut_together(20))
    assert "its corrections do not carry over" in refused("segment", "in/a.mp4", "--out", "in")
    run("segment", "in/a.mp4", "--out", "in", "--overwrite")
    assert read_record(RECORD).video.frames == 20
    assert [path.read_bytes() for path in Path("in").glob("*.bak")] == [before]


def test_any_new_run_nests_with_the_corrected_levels(make_record):
    random = Random(4)

    def drawn():
        shots = sorted(random.sample(range(1, 300), 14))
        changes = level_of(*(set(random.sample(range(1, 300), 6)) - set(shots)), kind="change").boundaries
        events = Level("any", 0.5, tuple(sorted(level_of(*shots).boundaries + changes, key=lambda b: b.frame)))
        levels = {"shot": level_of(*shots), "event": events, "scene": level_of(*shots[::3])}
        levels = {name: level for name, level in levels.items() if name == "shot" or random.random() < 0.7}
        record = replace(make_record([], 300), levels=levels, asked="all")
        return tpcli.select(
            record, controls=Controls(start=random.choice([0, 30]), max_length=random.choice([40, 300]))
        )

    for _ in range(100):
        earlier = drawn()
        names = random.sample(list(earlier.levels), random.randint(1, len(earlier.levels)))
        earlier = corrected(earlier, **{name: replace(earlier.levels[name], reviewed=True) for name in names})
        result = keep_corrections(drawn(), earlier)
        assert all(kept(result, name) == kept(earlier, name) for name in names)
        nested = [set(cuts(result, name)) for name in ("scene", "shot", "event") if name in result.levels]
        assert nested == sorted(nested, key=len) and all(map(set.issubset, nested, nested[1:]))
        Path("a.json").write_text(result.to_json())
        assert read_record("a.json") == result


def test_a_new_scene_follows_the_cut_that_was_moved(found):
    new = replace(found, levels={"shot": level_of(37, 70, 90), "scene": level_of(37, 70)})
    assert cuts(keep_corrections(new, corrected(found)), "scene") == [40]


def test_a_person_s_list_outranks_a_newer_model_s_output(found):
    Path("in/a.csv").write_text("start_frame\n0\n40\n")
    tpcli.save(found, "in", ["csv", "edl"])
    assert labels() == [40]


def test_two_people_must_agree(found):
    saved_by_the_page(found)
    Path("in/a.csv").write_text("start_frame\n0\n40\n90\n")
    assert labels() == [40, 90]
    Path("in/a.csv").write_text("start_frame\n0\n40\n91\n")
    with pytest.raises(DatasetError, match=r"in/a\.csv and in/a\.tpcli\.json: .* disagree at frame 90"):
        labels()


def test_an_export_of_corrections_is_labels_until_the_record_changes(run, found):
    Path("a.tpcli.json").write_text(corrected(found).to_json())
    run("export", "a.tpcli.json", "--format", "csv", "--out", "in")
    assert labels() == [40, 90]
    RECORD.write_text(corrected(found, shot=level_of(50, reviewed=True)).to_json())
    assert labels() == [50]


@pytest.mark.parametrize("command", ["eval", "train"])
def test_a_model_s_own_output_is_no_labels(refused, found, command):
    tpcli.save(found, "in", ["csv", "edl"])
    assert "a.mp4 are a model's own output" in refused(command, "--dataset", "folder", "--root", "in")


def test_nor_is_a_copy_of_it_or_the_first_release_s(found):
    for path in tpcli.save(found, "elsewhere"):
        shutil.copy(path, "in")
    with pytest.raises(DatasetError, match="a model's own output"):
        labels()
    rows = Path("in/a.shot.csv").read_text().splitlines()
    Path("in/a.shot.csv").write_text("".join(",".join(row.split(",")[:13]) + "\r\n" for row in rows))
    RECORD.write_text(json.dumps(as_first_release(found)) + "\n")
    with pytest.raises(DatasetError, match="a model's own output"):
        labels()


@pytest.mark.parametrize("name", ["json", "csv"])
def test_boundaries_that_controls_made_are_not_taught(found, name):
    record = corrected(found, shot=level_of(37, 90, reviewed=True), scene=level_of(90, reviewed=True))
    record = tpcli.select(record, "all", controls=Controls(start=10, end=140, max_length=45))
    assert len(cuts(record)) == 6
    tpcli.save(record, "in", ["csv"] if name == "csv" else [])
    if name == "csv":
        RECORD.unlink()
    assert labels() == [27, 80]
    (item,) = items("scene")
    assert (item.part, item.scenes.tolist()) == ((0.4, 5.6), [[0, 79], [80, 129]])


def test_scenes_are_taught_on_the_corrected_shots_of_the_part_checked(found, encoder):
    record = corrected(found, shot=level_of(20, 40, 90, reviewed=True), scene=level_of(40, reviewed=True))
    RECORD.write_text(tpcli.select(record, controls=Controls(start=10)).to_json())
    detector = load_model(find_model(DEFAULT_MODELS["scene"]))
    (film,) = Cache(Path("cache"), detector, Source(()), lambda *_: None).describe(items("scene"), "training")
    assert film.item.shots.tolist() == [[0, 9], [10, 29], [30, 79], [80, 139]]
    assert [mark.position for mark in film.example.marks] == [2]


def test_a_stray_record_does_not_change_a_scene_evaluation(run, found, encoder):
    layouts.write_rows(Path("in/a_scenes.txt"), [(0, 89), (90, 149)])
    command = ["eval", "--dataset", "ovsd", "--root", "in", "--json", "--errors", "--cache", "cache", "--threshold", 1]
    clean = json.loads(run(*command).stdout)
    tpcli.save(replace(found, levels={"shot": level_of(10, 20, 30, 100)}), "in")
    assert json.loads(run(*command).stdout) == clean
    assert clean["videos"]["a"]["errors"] == [{"kind": "missed", "frame": 90, "time": 3.6, "shot": 2}]


def test_eval_lists_each_video_and_its_errors(run, found, movie):
    shutil.copy(movie, "in/b.mp4")
    Path("in/a.csv").write_text("start_frame\n0\n37\n90\n")
    Path("in/b.csv").write_text("start_frame\n25\n50\n100\n")
    Path("found.json").write_text(json.dumps({"a.mp4": [[38, 1], [90, 1]], "b.mp4@25": [[25, 1], [100, 1], [75, 0.1]]}))
    command = ["eval", "--dataset", "folder", "--root", "in", "--predictions", "found.json"]
    rows = [line.split() for line in run(*command, "--errors").stdout.splitlines()]
    assert ["a.mp4", "100.0", "2", "0", "0"] in rows and ["b.mp4@25", "50.0", "1", "1", "1"] in rows
    assert ["b.mp4@25", "missed", "00:00:04.000", "100"] in rows and [
        "b.mp4@25",
        "false",
        "00:00:05.000",
        "125",
    ] in rows
    assert "videos" not in json.loads(run(*command, "--json").stdout)


def test_eval_s_json_names_the_videos_that_are_missing(run, found, movie):
    shutil.copy(movie, "in/b.mp4")
    for name in "ab":
        Path(f"in/{name}.csv").write_text("start_frame\n0\n37\n")
    command = ["eval", "--dataset", "folder", "--root", "in", "--predictions", "found.json", "--json"]
    for listed, missing in (({"a": [[37, 1]]}, ["b.mp4"]), ({"a": [[37, 1]], "b": []}, None)):
        Path("found.json").write_text(json.dumps(listed))
        assert json.loads(run(*command).stdout).get("missing") == missing


@pytest.mark.parametrize(("level", "figure", "unit"), [("shot", "f1", 1), ("event", "f1_at_0.05", 1 / 25)])
def test_the_only_video_s_f1_is_the_data_set_s(run, found, level, figure, unit):
    random = Random(0)
    command = ["eval", "--dataset=folder", "--root=in", "--level", level, "--predictions=found.json"]
    Path(f"in/a.{level}.csv").write_text("start_frame\n0\n37\n40\n90\n")
    for _ in range(25):
        frames = random.sample([0, 1, 35, 36, 38, 39, 42, 43, 88, 93, 149, 150, 160], random.randint(1, 5))
        Path("found.json").write_text(json.dumps({"a": [[frame * unit, 1] for frame in frames]}))
        scores = json.loads(run(*command, "--json", "--errors").stdout)
        assert scores["videos"]["a.mp4"]["f1"] == pytest.approx(scores[figure])
    assert "as the F1" in run(*command).stdout


def test_an_event_s_error_has_its_time(run, found):
    Path("in/a.event.csv").write_text("start\n0\n2\n4\n")
    Path("found.json").write_text(json.dumps({"a.mp4": [[2.2, 1]]}))
    command = ["eval", "--dataset", "folder", "--root", "in", "--level", "event", "--predictions", "found.json"]
    video = json.loads(run(*command, "--json", "--errors").stdout)["videos"]["a.mp4"]
    assert video == {"f1": pytest.approx(2 / 3), "errors": [{"kind": "missed", "frame": 100, "time": 4, "shot": None}]}
