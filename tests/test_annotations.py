"""Each data set, from its own layout to its figures."""

import json
import pickle
import shutil
import subprocess
import sys

import layouts
import numpy as np
import pytest
import torch
from pytest import approx

from tpcli.core.errors import DatasetError
from tpcli.datasets.published import LEVELS
from tpcli.datasets.published.item import Label
from tpcli.datasets.published.kinetics_gebd import derive_boundaries
from tpcli.datasets.published.predictions import read_predictions
from tpcli.datasets.published.scenes import with_shots
from tpcli.datasets.published.splits import EmptySplitError
from tpcli.datasets.published.tasks import find_task

TASKS = [(name, level) for name, levels in LEVELS.items() for level in levels]
GAME = "league/2020-2021/A 1 - 0 B"


def read(name, root, split="all", level=None):
    return find_task(name, level)[1].read(root, split)


def score(name, items, predictions, level=None):
    figures = find_task(name, level)[1].score(items, predictions).figures
    return json.loads(json.dumps(figures, allow_nan=False))


def perfect(items):
    return {item.id: [(label.position, 1.0) for label in item.labels] for item in items}


def touch(*paths):
    for path in paths:
        layouts.place(path).touch()


def test_the_registry_and_the_readers_import_nothing_heavy():
    code = (
        "import sys, tpcli.datasets.published as a; assert 'numpy' not in sys.modules;"
        "from tpcli.datasets.published.tasks import find_task;"
        "[find_task(name, levels[0]) for name, levels in a.LEVELS.items()]; assert 'torch' not in sys.modules"
    )
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_a_level_is_asked_for_only_where_there_are_several():
    assert find_task("tapos", None)[0] == "event"
    with pytest.raises(DatasetError, match="--level shot or --level scene"):
        find_task("bbc", None)
    with pytest.raises(DatasetError, match="no labels at the level shot; give --level scene"):
        find_task("movienet", "shot")


@pytest.mark.parametrize(("name", "level"), TASKS)
def test_missing_data_says_what_to_download_and_a_wrong_split_names_the_right_ones(tmp_path, name, level):
    task = find_task(name, level)[1]
    assert {"all", task.test, *task.train, task.validation or "all"} <= set(task.splits)
    for root in (tmp_path, tmp_path / "absent"):
        with pytest.raises(DatasetError, match="download") as raised:
            task.read(root, task.test)
        assert str(raised.value).startswith(str(root)) and "\n" not in str(raised.value)
    with pytest.raises(DatasetError, match=", ".join(task.splits)):
        task.read(tmp_path, "dev")


@pytest.fixture
def game(tmp_path):
    halves = [[(10.9, "abrupt"), (20.2, "smooth"), (25, ""), (70.5, "logo")], [(5.0, "abrupt")]]
    return layouts.soccernet(tmp_path, {"test": {"A 1 - 0 B": halves}, "valid": {"C 0 - 0 D": [[], []]}})


def test_soccernet_has_an_item_for_each_half(tmp_path, game):
    features = tmp_path / GAME / "2_ResNET_5fps_TF2.npy"
    touch(game[f"{GAME}/1"], features)
    first, second = items = read("soccernet", tmp_path, "test")
    assert first.labels == [Label(10.9, 0, "cut"), Label(20.2, 0, "dissolve"), Label(70.5, 0, "wipe")]
    assert (first.id, first.video, first.features) == (f"{GAME}/1", game[f"{GAME}/1"], None)
    assert (second.video, second.features, second.feature_rate) == (None, features, 5)
    assert len(read("soccernet", tmp_path, "val")) == 2
    assert score("soccernet", items, perfect(items)) == dict.fromkeys(find_task("soccernet", None)[1].paper, 1)


@pytest.mark.parametrize(("time", "found"), [(19.4, 0), (19.5, 1), (20.2, 1), (20.99, 1), (21, 0)])
def test_soccernet_scores_by_the_game_clock(tmp_path, game, time, found):
    assert score("soccernet", read("soccernet", tmp_path), {f"{GAME}/1": [(time, 0.1)]})["map_smooth"] == found


@pytest.mark.parametrize("name", [f"{GAME}/1_720p.mkv", f"{GAME}_1", "a 1 - 0 b\\1.mkv", f"{GAME}/1_ResNET_TF2"])
def test_a_half_goes_by_other_names(tmp_path, game, name):
    assert score("soccernet", read("soccernet", tmp_path), {name: [(70.5, 1)]})["map_logo"] == 1


def test_soccernet_keeps_labels_within_the_rows_of_the_features(tmp_path, game):
    np.save(tmp_path / GAME / "1_ResNET_TF2_PCA512.npy", np.zeros((120, 2)))
    assert score("soccernet", read("soccernet", tmp_path), {f"{GAME}/1": [(60, 1)]})["map_logo"] == 1


@pytest.mark.parametrize("raw", [False, True])
def test_kinetics_finds_videos_and_features(tmp_path, raw):
    media = layouts.kinetics_gebd(tmp_path, {"val": {"-a_b": [2, 6], "c": [5]}, "train": {"d": []}}, raw=raw)
    touch(media["-a_b"], tmp_path / "features/c")
    first, second = items = read("kinetics-gebd", tmp_path, "val")
    assert (first.labels, first.video, first.features) == ([Label(2), Label(6)], media["-a_b"], None)
    assert (second.video, second.features, second.feature_rate) == (None, tmp_path / "features/c", 10)
    figures = score("kinetics-gebd", items, {"-a_b": [(2.7, 0.9), (6, 0.5)], "c_000000_000010.mp4": [(5, 0.6)]})
    assert figures.keys() == find_task("kinetics-gebd", None)[1].paper.keys()
    assert (figures["f1_at_0.05"], figures["f1_at_0.10"], figures["avg_f1"]) == approx((0.4, 0.8, 0.76))


def mark(label, start, end=None):
    return {"start_time": start, "end_time": end or start, "label": f"{label} something"}


def test_kinetics_trains_on_the_best_rater_and_leaves_out_thinly_rated_clips(tmp_path, caplog):
    raters = [[mark("EventChange", time)] for time in (1, 2, 3)]
    clip = {"fps": 30, "num_frames": 300, "video_duration": 10, "f1_consis": [0.2, 0.7, 0.7], "f1_consis_avg": 0.5}
    clips = {"a": clip | {"substages_timestamps": raters}, "b": clip | {"substages_timestamps": raters[:2]}, "c": {}}
    (tmp_path / "k400_val_raw_annotation.pkl").write_bytes(pickle.dumps(clips))
    assert [item.labels for item in read("kinetics-gebd", tmp_path)] == [[Label(2)]]
    assert "2 clips" in caplog.text and "b, c" in caplog.text
    with pytest.raises(EmptySplitError, match="only for val"):
        read("kinetics-gebd", tmp_path, "train")


EVENT, RANGE, CUT = "EventChange", "ShotChangeGradualRange:", "ShotChangeImmediateTimestamp:"


@pytest.mark.parametrize(
    ("marks", "boundaries"),
    [
        ([(EVENT, 0.2), (EVENT, 4, 6), (CUT, 9.8)], [5]),
        ([(RANGE, 1, 2), (RANGE, 2, 4), (RANGE, 2.5, 3), (RANGE, 6, 7)], [2.5, 6.5]),
        ([(RANGE, 2, 4), (EVENT, 1.8), (EVENT, 3.5), (EVENT, 4.2), ("Other", 2.2)], [3, 3.5]),
        ([(EVENT, 2), (EVENT, 1), (EVENT, 1.5)], [1, 2]),
        ([(CUT, 2), (CUT, 6), (EVENT, 2.5), (EVENT, 6.5)], [2, 6, 6.5]),
    ],
)
def test_raw_marks_become_boundaries_with_the_official_quirks(marks, boundaries):
    assert derive_boundaries([mark(*entry) for entry in marks], 10) == boundaries


def test_a_tapos_action_is_part_of_its_video(tmp_path):
    media = layouts.tapos(tmp_path, {"val": {"a_s1": [2, 5], "still": []}, "train": {"b": [1]}}, shot_start=3)
    touch(*media.values())
    (item,) = items = read("tapos", tmp_path, "val")
    assert (item.id, item.labels, item.part) == ("a_s1_s00001_0_500_8_500", [Label(2), Label(5)], (3.5, 11.5))
    assert item.video == media[item.id]
    # The tolerance is 0.05 of 201 frames, a little over 0.4 s.
    figures = score("tapos", items, {item.id: [(2.401, 1), (5.44, 1)]})
    assert (figures["avg_f1"], figures["avg_f1_in_seconds"]) == approx((0.95, 0.9))
    touch(clip := tmp_path / "clips" / f"{item.id}.mp4")
    assert [(item.video, item.part) for item in read("tapos", tmp_path, "val")] == [(clip, None)]


def test_converted_tapos_labels_warn_that_they_cannot_place_an_action(tmp_path, caplog):
    action = {"myfps": 10, "my_num_frames": 40, "my_duration": 4, "my_substages_frameidx": [0, 15, 40]}
    (tmp_path / "TAPOS_val_anno.pkl").write_bytes(pickle.dumps({"a_s00002_1_000_5_000": action}))
    touch(tmp_path / "a.mp4")
    assert [(item.labels, item.part) for item in read("tapos", tmp_path)] == [([Label(1.5)], (1, 5))]
    assert "add tapos_annotation.json" in caplog.text


def test_movienet_finds_keyframes_and_features_and_names_what_is_absent(tmp_path, caplog):
    media = layouts.movienet(tmp_path / "deep", {"test": {"tt1": [2, 3, 2], "tt2": [1, 4], "tt3": [2, 2]}})
    (tmp_path / "deep/scene318/label318/tt3.txt").unlink()
    (tmp_path / "deep/loop").symlink_to(tmp_path)
    features = [tmp_path / kind / "tt2/shot_0000.npy" for kind in ("aud_feat", "place_feat")]
    touch(media["tt1"] / "shot_0000_img_0.jpg", tmp_path / "240P/tt2.tar", *features)
    first, second = read("movienet", tmp_path, "test")
    assert (first.labels, first.keyframes, first.features) == ([Label(1), Label(4)], media["tt1"], None)
    assert (second.keyframes, second.features) == (tmp_path / "240P/tt2.tar", features[1].parent)
    assert first.shots[:2].tolist() == [[0, 95], [96, 191]]
    assert caplog.messages == ["1 listed for test have no labels and are left out: tt3"]
    with pytest.raises(EmptySplitError, match="listed for val"):
        read("movienet", tmp_path, "val")


def test_without_a_list_of_splits_nothing_is_both_trained_and_tested_on(tmp_path):
    layouts.moviescenes(tmp_path, {"tt1": [2, 2], "tt2": [1, 4]})
    assert [item.id for item in read("movienet", tmp_path, "train")] == ["tt1", "tt2"]
    for split in ("val", "test"):
        with pytest.raises(EmptySplitError, match="no list of splits"):
            read("movienet", tmp_path, split)


def test_scene_predictions_are_scored_as_given(tmp_path):
    layouts.moviescenes(tmp_path, {"tt1": [2, 3, 2]})
    items = read("movienet", tmp_path)
    figures = score("movienet", items, {"tt1": [(1, 0.9), (2, 0.5), (6, 1)]})
    # Shot 4 is unlisted, so it ties at 0 with three others. Shot 2 is not above 0.5. Shot 6 ends the film.
    assert (figures["ap"], figures["miou"], figures["recall"]) == approx((0.5 + 0.5 * 2 / 6, 0.75, 0.5))
    with pytest.raises(DatasetError, match="tt1: a prediction is at shot 7, but the shots count from 0 to 6"):
        score("movienet", items, {"tt1": [(7, 1)]})


def test_a_film_of_one_scene_has_no_miou_and_is_named(tmp_path, caplog):
    layouts.moviescenes(tmp_path, {"tt1": [2, 3], "tt2": [4]})
    assert score("movienet", read("movienet", tmp_path), {"tt1": [(1, 1)], "tt2": [(1, 1)]})["miou"] == 1
    assert "no true boundary: tt2" in caplog.text


def test_movienet_reads_the_repack_and_the_full_release(tmp_path, caplog):
    lines = [{"video_id": "tt1", "shot_id": f"{n:04}", "boundary_label": b} for n, b in enumerate([0, -1, 0, 1, 0])]
    layouts.place(tmp_path / "a/anno/anno.val.ndjson").write_text("\n".join(map(json.dumps, lines)))
    layouts.write_json(tmp_path / "b/annotation/tt1.json", {"scene": [{"shot": s} for s in ([0, 2], [2, 4], [4, 6])]})
    layouts.write_json(tmp_path / "b/annotation/tt2.json", {"scene": None})
    for root in ("a", "b"):
        items = read("movienet", tmp_path / root, "val" if root == "a" else "all")
        assert [item.truth.tolist() for item in items] == [[0, 1, 0, 1, 0]]
        assert score("movienet", items, perfect(items)) == {"ap": 1, "recall": 1, "ap_per_film": 1}
    assert "need shot lists" in caplog.text


def test_moviescenes_deals_its_listed_films_into_ten_folds(tmp_path):
    films = [f"tt{number:02}" for number in range(14)]
    layouts.moviescenes(tmp_path, {film: [1, 2] for film in films})
    (tmp_path / "ids.txt").write_text("Film\r\n" + "\r\n".join(films[:0:-1]).upper(), "utf-8-sig")
    folds = [[item.id for item in read("moviescenes", tmp_path, f"fold{number}")] for number in range(10)]
    assert folds[0] == ["tt01", "tt11"]
    assert sorted(film for fold in folds for film in fold) == films[1:]
    (tmp_path / "ids.txt").write_text("")
    with pytest.raises(DatasetError, match=r"ids\.txt: it lists none of the 14"):
        read("moviescenes", tmp_path)


def test_moviescenes_reads_the_feature_release(tmp_path):
    film = {
        "place": torch.ones(3, 4),
        "shot_end_frame": torch.tensor([9, 29, 59]),
        "scene_transition_boundary_ground_truth": torch.tensor([False, True]),
    }
    (tmp_path / "tt1.pkl").write_bytes(pickle.dumps(film))
    (item,) = read("moviescenes", tmp_path)
    assert (item.labels, item.shots.tolist()) == ([Label(1)], [[0, 9], [10, 29], [30, 59]])
    assert item.features == tmp_path / "tt1.pkl"


def test_clipshots_trains_on_sound_pairs_and_scores_by_four_rules(tmp_path):
    pairs = [(9, 10), (29, 50), (70, 70), (90, 85), (100, 400), (119, 120)]
    touch(*layouts.clipshots(tmp_path, {"train": {"a": (500, pairs)}, "test": {"b": (100, pairs[:2])}}).values())
    (item,) = read("clipshots", tmp_path, "train")
    assert item.labels == [Label(10), Label(40, 20, "dissolve"), Label(70), Label(120)]
    assert item.video == tmp_path / "videos/train/a.mp4"
    found = [(12, 1), *((frame, 0.6) for frame in range(35, 45)), (60, 0.5), (80, 1)]
    figures = score("clipshots", read("clipshots", tmp_path, "test"), {"b.mp4": found})
    assert (figures["f1"], figures["precision"], figures["recall"]) == approx((0.8, 2 / 3, 1))
    assert (figures["clipshots_f1"], figures["trecvid_f1"], figures["pyscenedetect_f1"]) == approx((0.4, 0.8, 0.4))


def test_bbc_at_both_levels_and_in_its_repack(tmp_path):
    touch(*(media := layouts.bbc(tmp_path / "a", {"Ice Worlds": [[10, 20], [30]]})).values())
    layouts.write_rows(tmp_path / "b/fixed/01-scenes.txt", [(0, 9), (10, 29), (30, 59)])
    for root, name, video in (("a", "01_Ice Worlds", media["01_Ice Worlds"]), ("b", "bbc_01", None)):
        (item,) = items = read("bbc", tmp_path / root, level="shot")
        assert (item.id, item.labels, item.video) == (name, [Label(10), Label(30)], video)
        assert score("bbc", items, {"bbc_01.mp4": [(10, 1), (30, 1)]}, "shot")["f1"] == 1
    items = read("bbc", tmp_path / "a", level="scene")
    assert score("bbc", items, {"01_Ice_Worlds": [(1, 1)]}, "scene")["ap"] == 1


@pytest.mark.parametrize(("labels", "video"), [("labels/23553_gt.txt", "23553_rai.mp4"), ("gt_3.txt", "3.mp4")])
def test_rai_shots(tmp_path, labels, video):
    layouts.write_rows(tmp_path / labels, [(0, 9), (14, 29)])
    touch(tmp_path / video)
    (item,) = read("rai", tmp_path, level="shot")
    assert (item.labels, item.video) == ([Label(12, 4, "dissolve")], tmp_path / video)


def test_rai_scenes_go_with_the_videos_in_order(tmp_path):
    layouts.write_rows(tmp_path / "scenes_2.txt", [(0, 9), (10, 29)])
    touch(*(tmp_path / f"videos/{21820 + number}.mp4" for number in range(10)))
    assert [(item.id, item.video.name) for item in read("rai", tmp_path, level="scene")] == [("2", "21821.mp4")]


def test_scenes_in_frames_need_shots_from_a_file_a_record_or_the_caller(tmp_path, make_record):
    layouts.write_rows(tmp_path / "My Film_scenes.txt", [(5, 41), (42, 60), (80, 99)], "\t")
    shots = [(0, 19), (20, 39), (40, 58), (59, 69), (70, 79), (80, 99)]
    (item,) = read("ovsd", tmp_path)
    with pytest.raises(DatasetError, match=r"My Film.*_shots\.txt.*tpcli\.json"):
        score("ovsd", [item], {"My Film": [(1, 1)]})
    assert with_shots(item, np.array(shots)).labels == [Label(1), Label(3)]
    assert with_shots(item, np.array([[0, 99]])).labels == []
    (tmp_path / "my_film.tpcli.json").write_text(make_record([40, 70], 100).to_json())
    assert read("ovsd", tmp_path)[0].labels == [Label(0), Label(1)]
    layouts.write_rows(tmp_path / "My Film_shots.txt", shots)
    assert score("ovsd", read("ovsd", tmp_path), {"My Film": [(1, 1), (3, 1)]})["miou"] == 1


def test_a_mistyped_change_of_scene_is_left_out(tmp_path, caplog):
    layouts.write_rows(tmp_path / "a_scenes.txt", [(0, 399), (400, 250), (251, 499), (500, 600)])
    assert read("ovsd", tmp_path)[0].scenes.tolist() == [[0, 399], [400, 499], [500, 600]]
    assert "frame 251 is out of order" in caplog.text


def test_autoshot_trains_on_the_untidy_list_less_its_test_videos(tmp_path, caplog):
    text = "1.mp4 50\n9,10\n\n2.mp4.png\n[9,10]\n19.20\n29,,30\n39,40,\x0b49 50\n70,60\n7 8 9\n"
    (tmp_path / "kuaishou_v2.txt").write_text(text)
    layouts.write_rows(tmp_path / "annotations/1.txt", [(0, 9), (10, 49)], "\t")
    (item,) = read("autoshot", tmp_path, "train")
    assert (item.id, item.labels) == ("2", [Label(frame) for frame in (10, 20, 30, 40, 50)])
    assert "'7 8 9'" in caplog.text
    assert [item.id for item in read("autoshot", tmp_path, "test")] == ["1"]


@pytest.mark.parametrize(
    ("name", "level", "split", "count", "boundaries"),
    [
        ("tapos", "event", "val", 1755, 4150),
        ("clipshots", "shot", "test", 500, 4903 + 2301 + 4),
        ("autoshot", "shot", "test", 200, 2516),
        ("autoshot", "shot", "train", 448, 5253),
        ("bbc", "shot", "test", 11, 4855 - 11),
        ("bbc", "scene", "test", 11, 557),
        ("bbc", "scene", "annotator_1", 11, 316),
        ("movienet", "scene", "test", 3, 323),
        ("movienet", "scene", "all", 9, 856),
    ],
)
def test_real_labels_are_counted_and_score_themselves(shared, name, level, split, count, boundaries):
    items = read(name, shared / "data/annotations" / name, split, level)
    assert (len(items), sum(len(item.labels) for item in items)) == (count, boundaries)
    figures = list(score(name, items, perfect(items), level).values())
    assert figures[0] > 0.99 and max(figures) <= 1


def test_real_scenes_map_onto_shots_as_in_the_feature_files(shared):
    items = {item.id: item for item in read("ovsd", shared / "data/annotations/ovsd")}
    assert (len(items), len(read("rai", shared / "data/annotations/rai", level="scene"))) == (21, 10)
    for name in ("big_buck_bunny", "elephants_dream", "sintel", "valkaama"):
        film = np.load(shared / "data/scenes/ovsd" / f"{name}.npz")
        assert with_shots(items[name], film["shots"]).truth.tolist() == film["labels"].tolist()


def test_real_soccernet_lists_name_the_real_folders(shared, tmp_path, caplog):
    shutil.copy(shared / "data/annotations/soccernet/SoccerNetCameraChangesTest.json", tmp_path)
    game = "england_epl/2014-2015/2015-02-22 - 19-15 Southampton 0 - 2 Liverpool"
    layouts.write_json(tmp_path / game / "Labels-cameras.json", {"annotations": []})
    assert [item.id for item in read("soccernet", tmp_path, "test")] == [f"{game}/1", f"{game}/2"]
    assert "39 listed for test" in caplog.text


def test_autoshots_released_output_gives_its_published_f1(shared, tmp_path):
    (case,) = json.loads((shared / "data/metric-cases/transnetv2_f1_autoshot_real.json").read_text())["cases"]
    output = {video["id"]: [[frame + 1, 1] for frame in video["pred_frames"]] for video in case["input"]["videos"]}
    layouts.write_json(tmp_path / "found.json", output)
    items = read("autoshot", shared / "data/annotations/autoshot", "test")
    assert score("autoshot", items, read_predictions(tmp_path / "found.json"))["f1"] == approx(0.84054487179, abs=1e-9)
