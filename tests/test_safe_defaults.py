"""With no options, ordinary steps lose nothing, leak nothing and cut where they should."""

import hashlib
import json
import shutil
from dataclasses import replace
from pathlib import Path
from random import Random

import films
import pytest
from click.testing import CliRunner
from films import kept, record_of

import tpcli
from tpcli.cli.main import main
from tpcli.core.outputs import LEDGER
from tpcli.cutlists.reading import read_cut_list

LENGTHS = [(12, 14, 10, 12), (20, 16), (10, 18, 14)]


@pytest.fixture(scope="module")
def takes(tmp_path_factory):
    """Three silent videos of 48, 36 and 42 frames."""
    folder = tmp_path_factory.mktemp("takes")
    return [films.encode(folder / f"{len(cuts)}.mp4", films.numbered(films.cut_together(*cuts))) for cuts in LENGTHS]


def place(video, name):
    Path(name).parent.mkdir(exist_ok=True)
    return Path(shutil.copy(video, name))


def contents(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def clip_lengths(folder):
    return [len(films.frame_numbers(path)) for path in sorted(Path(folder).glob("*.shot-*"))]


def forget_names(folder):
    """Make the folder's ledger what 0.1.0 and 0.2.0 wrote."""
    entries = map(json.loads, Path(folder, LEDGER).read_text().splitlines())
    Path(folder, LEDGER).write_text("".join(f"{digest} {recipe}".rstrip() + "\n" for digest, recipe, *_ in entries))


class TestAnotherVideoOfTheSameName:
    @pytest.fixture(autouse=True)
    def cameras(self, takes, in_empty_folder):
        place(takes[0], "cam1/a.mp4"), place(takes[1], "cam2/a.mp4")

    @pytest.mark.parametrize("is_old", [False, True])
    def test_it_replaces_nothing_unless_asked(self, run, refused, is_old):
        options = ["--out", "o", "--format", "csv", "--format", "clips"]
        run("segment", "cam1/a.mp4", *options)
        if is_old:
            forget_names("o")
        before = contents("o")
        assert f"another video, {Path('cam1/a.mp4').absolute()}; add --overwrite" in refused(
            "segment", "cam2/a.mp4", *options
        )
        with pytest.raises(tpcli.OutputError, match="another video"):
            tpcli.save(record_of(Path("cam2/a.mp4"), [20]), "o")
        assert contents("o") == before
        run("segment", "cam2/a.mp4", *options, "--overwrite")
        assert clip_lengths("o") == [20, 16]

    def test_nor_do_its_clips_or_exports_where_no_record_lies(self, run, refused):
        for camera in ("cam1", "cam2"):
            run("segment", f"{camera}/a.mp4", "--out", camera)
        run("split", "cam1/a.mp4", "--out", "o")
        run("export", "cam1/a.tpcli.json", "--format", "edl", "--out", "o")
        before = contents("o")
        assert "made from another video" in refused("split", "cam2/a.mp4", "--out", "o", "-q")
        assert "made from another video" in refused("export", "cam2/a.tpcli.json", "--format", "edl", "--out", "o")
        assert contents("o") == before

    def test_a_file_that_the_user_names_takes_each_video_in_turn(self, run):
        Path("cam2/a.mp4").rename("b.mp4")
        for video, rows in (("cam1/a.mp4", 5), ("b.mp4", 3)):
            run("segment", video, "--out", "cuts.csv")
            assert len(Path("cuts.csv").read_text().splitlines()) == rows

    def test_a_video_that_was_moved_is_still_the_same(self, run):
        run("segment", "cam1/a.mp4", "--out", "o")
        Path("cam1").rename("archive")
        run("segment", "archive/a.mp4", "--out", "o", "--count", 2)
        assert len(kept(tpcli.read_record("o/a.tpcli.json"))) == 2


class TestASecondSplit:
    @pytest.mark.parametrize("is_old", [False, True])
    def test_it_removes_what_the_first_left_but_no_one_s_work(self, run, takes, is_old):
        run(
            "segment",
            place(takes[0], "a.mp4"),
            place(takes[0], "b.mp4"),
            "--format=clips",
            "--format=stills",
            "--out=o",
        )
        if is_old:
            forget_names("o")
        Path("o/a.shot-004.mp4").write_text("graded")
        run("split", "o/a.tpcli.json", "--out", "o", "--count", 2, "--container", "mkv")
        run("export", "o/a.tpcli.json", "--out", "o", "--count", 2, "--format", "stills")
        names = sorted(path.name for path in Path("o").glob("a.shot-*"))
        assert names == ["a.shot-001.mkv", "a.shot-002.mkv", "a.shot-004.mp4"]
        assert (len(list(Path("o/a.shot.stills").iterdir())), len(list(Path("o").glob("b.shot-*")))) == (6, 4)

    def test_one_that_fails_removes_nothing(self, run, refused, takes):
        run("split", takes[0], "--out", "o")
        assert "no shot is left" in run("split", takes[0], "--out", "o", "--trim", 20, status=1).stderr
        assert clip_lengths("o") == [12, 14, 10, 12]


class TestATrialOnAPart:
    @pytest.mark.parametrize(("end", "is_old"), [(20, False), (26, False), (20, True)])
    def test_it_does_not_shorten_a_split_of_the_video(self, run, takes, end, is_old):
        run("segment", place(takes[0], "a.mp4"), "--end", end)
        if is_old:
            stored = json.loads(Path("a.tpcli.json").read_text())
            Path("a.tpcli.json").write_text(json.dumps({key: stored[key] for key in stored if key != "part"}))
        run("split", "a.mp4", "--out", "whole")
        assert f"covers only frames 0 to {end}" in run("split", "--out", "part").stderr
        assert (clip_lengths("whole"), clip_lengths("part")) == ([12, 14, 10, 12], [12, end - 12])

    def test_corrections_of_a_part_do_not_stand_for_the_whole(self, run, refused, takes):
        part = tpcli.segment(place(takes[0], "a.mp4"), controls=tpcli.Controls(end=20))
        tpcli.save(replace(part, levels={"shot": replace(part.levels["shot"], reviewed=True)}))
        assert "covers only frames 0 to 20" in refused("split", "a.mp4", "--out", "o")
        assert "do not carry over" in refused("segment", "a.mp4")

    def test_it_leaves_a_corrected_record_of_the_whole_as_it_is(self, run, takes):
        whole = record_of(place(takes[0], "a.mp4"), [12, 26, 36])
        scenes = replace(whole.levels["shot"], boundaries=whole.levels["shot"].boundaries[:1], reviewed=True)
        tpcli.save(whole := replace(whole, levels=whole.levels | {"scene": scenes}))
        run("segment", "a.mp4", "--end", 20)
        assert tpcli.read_record("a.tpcli.json") == whole and len(Path("a.shot.csv").read_text().splitlines()) == 3


class TestLists:
    @pytest.mark.parametrize("segmented_again", [False, True])
    def test_one_of_a_replaced_video_cuts_it_only_when_told_to(self, run, refused, takes, segmented_again):
        run("segment", place(takes[1], "a.mp4"))
        place(takes[0], "a.mp4")
        if segmented_again:
            run("segment", "a.mp4", "--format", "json")
        assert "a.shot.csv: it was made from another video" in refused("split", "a.shot.csv", "--out", "o")
        run("split", "a.shot.csv", "--video", "a.mp4", "--out", "o")
        assert clip_lengths("o") == [20, 16]

    def test_one_that_was_only_saved_again_does_not_stop_a_split(self, run, takes):
        run("segment", takes[1], "--format", "csv", "--format", "edl")
        Path("2.shot.csv").write_text(Path("2.shot.csv").read_text().replace(",", ";"))
        Path(LEDGER).unlink()
        run("split", "--out", "o")
        assert clip_lengths("o") == [20, 16]

    @pytest.mark.parametrize("encoding", ["cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-8", "utf-8-sig"])
    def test_titles_are_read_in_the_encodings_that_spreadsheets_save(self, takes, encoding):
        for title in ("Café fermé", "Mañana", "Größe", "L\u2019été à Paris \u2013 €5", "Ærø", "Introdução"):
            Path("a.csv").write_bytes(f"start,title\r\n0,{title}\r\n1,B\r\n".encode(encoding))
            assert read_cut_list(Path("a.csv"), takes[0]).levels["shot"].titles == ((0, title), (25, "B"))

    @pytest.mark.parametrize("error", ["#REF!", "#N/A", "#DIV/0!", "#NAME?", "#BEZUG!", "#NV", "#¡VALOR!", "#####"])
    def test_a_spreadsheet_s_error_is_no_comment(self, takes, error):
        Path("a.csv").write_text(f"start,title\n0,A\n# a note\n####\n#todo\n{error},B\n1,C\n")
        with pytest.raises(tpcli.RecordError, match="line 6: start is"):
            read_cut_list(Path("a.csv"), takes[0])


class TestLocation:
    @pytest.mark.parametrize("suffix", ["mp4", "mov", "mkv"])
    def test_clips_tell_the_place_of_filming_only_when_asked(self, movie, suffix):
        place = "+48.8584+002.2945/"
        tags = ["-metadata", "title=Paris", "-metadata", f"com.apple.quicktime.location.ISO6709={place}"]
        tags += ["-metadata", f"location={place}"] * (suffix != "mov") + ["-metadata:s:a", f"GPSCoordinates={place}"]
        films.ffmpeg(
            "-i",
            movie,
            "-t",
            0.3,
            "-c",
            "copy",
            *tags,
            *["-movflags", "use_metadata_tags"] * (suffix == "mov"),
            f"a.{suffix}",
        )
        record = record_of(Path(f"a.{suffix}"), [])
        for number, options in enumerate([{}, {"mute": True}, {"copy": True}, {"ffmpeg_args": "-g 5"}]):
            for keep in (False, True):
                clips = tpcli.ClipSettings(keep_location=keep, **options)
                *paths, _ = tpcli.save(record, f"{number}{keep}", ["clips", "chaptered"], clips=clips)
                for path in paths:
                    told = json.dumps(films.ffprobe(path, "-show_entries", "format_tags:stream_tags"))
                    assert ("48.858" in told) == keep and "Paris" in told, (path, told)


class TestTimelines:
    FORMATS = ("--format=otio", "--format=fcp7", "--format=fcpxml", "--format=edl-audio")

    def test_they_need_no_video_unless_the_record_is_old(self, run, refused, movie):
        run("segment", place(movie, "a.mp4"), *self.FORMATS, "--out", "there")
        Path("a.mp4").unlink()
        run("export", "there/a.tpcli.json", *self.FORMATS, "--out", "gone")
        written = {path.name: path.read_text() for path in Path("gone").glob("a.*")}
        assert written == {name: Path("there", name).read_text() for name in written} and len(written) == 4
        assert 'width="192" height="108"' in written["a.shot.fcpxml"] and "hasAudio" in written["a.shot.fcpxml"]
        stored = json.loads(Path("there/a.tpcli.json").read_text())
        del stored["video"]["media"]
        Path("old.tpcli.json").write_text(json.dumps(stored))
        assert "name the video with --video" in refused("export", "old.tpcli.json", "--format", "fcp7")

    def test_fcp7_refuses_a_rate_that_it_would_misstate(self, refused):
        Path("a.tpcli.json").write_text(
            record_of(films.encode(Path("a.mp4"), films.shot(0, 9), rate="12.5"), []).to_json()
        )
        assert "cannot state 12.5 fps" in refused("export", "a.tpcli.json", "--format", "fcp7")


class TestWhatCountsAsReviewed:
    @pytest.mark.parametrize("indent", [1, 4, "\t"])
    def test_spacing_a_first_release_s_record_anew_does_not(self, indent):
        stored = json.loads((Path(__file__).parent / "stored/record-v1.tpcli.json").read_text())
        Path("a.json").write_text(json.dumps(stored, indent=indent))
        assert not any(level.by_person for level in tpcli.read_record("a.json").levels.values())

    def test_an_edit_to_a_second_level_does(self, make_record):
        shots = make_record([20], 50).levels["shot"]
        levels = {"shot": replace(shots, reviewed=True), "event": shots, "scene": shots}
        stored = json.loads(replace(make_record([], 50), levels=levels).to_json())
        stored["levels"]["scene"]["segments"][1]["title"] = "Mine"
        Path("a.json").write_text(json.dumps(stored))
        assert [level.reviewed for level in tpcli.read_record("a.json").levels.values()] == [True, False, True]


def test_inspect_replaces_only_its_own_plot(run, refused, takes):
    Path("plot.png").write_text("mine")
    assert "tpcli did not write it" in refused("inspect", takes[1], "--out", "plot.png")
    assert Path("plot.png").read_text() == "mine"
    run("inspect", takes[1], "--out", "plot.png", "--overwrite")
    run("inspect", takes[0], "--out", "plot.png")


@pytest.mark.parametrize("seed", range(4))
def test_no_sequence_of_steps_loses_a_person_s_file_or_mixes_two_splits(takes, seed):
    random, by_person, splits = Random(seed), set(), 0
    videos = [place(takes[0], "cam1/a.mp4"), place(takes[1], "cam2/a.mp4")]
    Path("o").mkdir()

    def command():
        video, count = str(random.choices(videos, [4, 1])[0]), random.choice([[], ["--count=1"], ["--count=2"]])
        return random.choice(
            [
                ["segment", video, *count, "--format=csv", *random.choice([[], ["--format=clips"], ["--end=11"]])],
                ["split", video, *count, *random.choice([[], ["--container=mkv"], ["--name={stem}.shot-{timecode}"]])],
                ["split", random.choice(["o/a.tpcli.json", "o/a.shot.csv"]), *count],
                ["export", "o/a.tpcli.json", *count, random.choice(["--format=csv", "--format=edl"])],
            ]
        )

    def edit(path):
        if path.name == "a.tpcli.json":
            stored = json.loads(path.read_text())
            stored["levels"]["shot"]["segments"][0]["title"] = f"Take {random.random()}"
            return json.dumps(stored).encode()
        return (path.read_bytes() if path.exists() else b"notes") + b"\n" * random.randint(1, 99)

    def digest(content):
        return hashlib.sha256(content).digest()

    for _ in range(45):
        step = random.choices(["run", "replace", "edit", "put away"], [12, 1, 2, 2])[0]
        if step == "replace":
            shutil.copy(random.choice(takes), random.choice(videos))
        elif step == "edit":
            path = random.choice([*sorted(Path("o").glob("a.*[!k]")), Path("o/a.shot-009.mp4"), Path("o/a.shot.edl")])
            if digest(path.read_bytes() if path.exists() else b"") not in by_person:
                path.write_bytes(content := edit(path))
                by_person.add(digest(content))
        elif step == "put away":
            for path, content in contents("o").items():
                if digest(content) in by_person:
                    by_person.remove(digest(content))
                    path.unlink()
        else:
            words = [*command(), "--out=o"]
            is_done = CliRunner().invoke(main, words, catch_exceptions=False).exit_code == 0
            files = {path: digest(content) for path, content in contents("o").items()}
            assert by_person <= set(files.values()), words
            if is_done and (words[0] == "split" or "--format=clips" in words):
                clips = sorted(path for path in files if ".shot-" in path.name and files[path] not in by_person)
                frames = [frame for clip in clips for frame in films.frame_numbers(clip)]
                length = len(films.frame_numbers(words[1])) if words[1].startswith("cam") else len(frames)
                assert frames == list(range(length)) and length in (11, 36, 42, 48), words
                splits += 1
    assert splits >= 3
