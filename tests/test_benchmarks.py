"""Each of the paper's five benchmarks through `train` and `eval`, with its own preset made small."""

import json
import pickle
import shutil
from itertools import product
from pathlib import Path

import cv2
import films
import layouts
import numpy as np
import pytest

import tpcli
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.tasks import find_task
from tpcli.model import zoo
from tpcli.model.presets import PRESETS
from tpcli.training import forecast

SMALL = {
    "backbone": {"width": 32, "snippet": 3},
    "perceiver": {"window": 12, "latents": 5, "boundary_queries": 3, "proposals": 2, "width": 32, "heads": 2},
    "backbone_schedule": {"epochs": 1, "steps": 120, "learning_rate": 0.005},
    "perceiver_schedule": {"epochs": 1, "batch": 32, "learning_rate": 0.004, "cosine": "true"},
}
OPTIONS = [f"--set={part}.{key}={value}" for part, changes in SMALL.items() for key, value in changes.items()]
OPTIONS += [f"--set=perceiver.{change}" for change in ("encoder_layers=1", "decoder_layers=1", "dropout=0")]
OPTIONS += ["--set=threshold=0.5", "--set=picture_size=32", "--set=label_spread=0"]
OPTIONS += ["--set=keep_empty_windows=true"]  # which most windows this short are


@pytest.fixture
def random():
    return np.random.default_rng(0)


def items_of(name, split="all"):
    return find_task(name, None)[1].read(Path("data", name), split)


def changing(random, rows, changes):
    """Features that move to another of four places at each change."""
    places = np.cumsum(random.integers(1, 4, len(changes) + 1)) % 4
    return np.eye(4)[places[np.searchsorted(changes, np.arange(rows), "right")]] + random.normal(0, 0.05, (rows, 4))


def give_features(name, random, rate=None):
    Path("features").mkdir()
    for item in items_of(name):
        rows = round(item.truth.duration * rate) if rate else len(item.truth) + 1
        changes = [label.position * rate if rate else label.position + 1 for label in item.labels]
        np.save(f"features/{item.id}.npy", changing(random, rows, sorted(changes)))
    return ["--features", "features", *(["--feature-rate", rate] if rate else [])]


def train_and_score(run, name, figure, *options, steps=150):
    """The trained model's figure, and that of as many boundaries as there are, placed by chance."""
    run("train", "--dataset", name, *OPTIONS, f"--set=perceiver_schedule.steps={steps}", *options)
    trained = json.loads(run("eval", "--dataset", name, "--model", f"runs/{name}", "--json", *options).stdout)
    random, guesses = np.random.default_rng(1), {}
    for item in items_of(name):
        last = max((label.position for label in item.labels), default=0)
        guesses[item.id] = random.uniform((0, 0.6), (getattr(item.truth, "duration", last), 1), (len(item.labels), 2))
    Path("chance.json").write_text(json.dumps({name: rows.tolist() for name, rows in guesses.items()}))
    return trained[figure], json.loads(run("eval", "--dataset", name, "--predictions", "chance.json", "--json").stdout)[
        figure
    ]


def times(random, count, least, most):
    return np.cumsum(random.uniform(least, most, count)).round(1).tolist()


@pytest.mark.parametrize(
    ("name", "stride", "k", "n", "m", "boundary_queries", "encoder_layers", "threshold"),
    [
        ("soccernet", 1, 9, 100, 32, 20, 3, 0.9),
        ("kinetics-gebd", 3, 10, 100, 60, 48, 6, 0.9),
        ("tapos", 3, 10, 100, 60, 48, 6, 0.9),
        ("moviescenes", 1, 12, 30, 15, 10, 3, 0.7),
        ("movienet", 1, 12, 30, 15, 10, 3, 0.7),
    ],
)
def test_the_paper_presets_follow_section_4b(name, stride, k, n, m, boundary_queries, encoder_layers, threshold):
    preset, shape = PRESETS[name], PRESETS[name].perceiver
    assert (preset.stride, preset.backbone.snippet, preset.threshold) == (stride, k, threshold)
    assert (shape.window, shape.latents, shape.boundary_queries) == (n, m, boundary_queries)
    assert (shape.head, shape.encoder_layers, shape.decoder_layers) == ("paper", encoder_layers, 6)
    assert (preset.loss.location, preset.loss.classification, preset.loss.alignment) == (5, 1, 1)  # the authors'
    assert (preset.perceiver_schedule.learning_rate, preset.perceiver_schedule.batch) == (2e-4, 64)


def test_soccernet_from_its_own_features(run, refused, random, movie):
    def game():
        return [[(round(time), "abrupt") for time in times(random, 40, 4, 9)] for _ in range(2)]

    games = {"train": {"a": game(), "b": game()}, "valid": {"c": game()}, "test": {"d": game()}}
    videos = layouts.soccernet(Path("data/soccernet"), games)
    for item in items_of("soccernet"):
        features = changing(random, 640, [2 * label.position for label in item.labels])
        np.save(videos[item.id].with_name(f"{item.id[-1]}_ResNET_TF2_PCA512.npy"), features)
    trained, chance = train_and_score(run, "soccernet", "map")
    assert trained > chance + 0.3
    table = run("eval", "--dataset", "soccernet", "--model", "runs/soccernet").stdout
    assert "The paper's" in table and "81.90" in table and "within one row" in table
    assert "cannot see a video" in refused("segment", movie, "--model", "runs/soccernet")


def test_kinetics_gebd_from_raw_labels_and_a_video_backbones_features(run, random):
    clips = {split: {f"{split}{n}": times(random, 3, 1.5, 3) for n in range(30)} for split in ("train", "val")}
    layouts.kinetics_gebd(Path("data/kinetics-gebd"), clips, raw=True)
    trained, chance = train_and_score(run, "kinetics-gebd", "f1_at_0.05", *give_features("kinetics-gebd", random, 4))
    assert trained > chance + 0.3


def test_tapos_from_videos(run, random, resnet_50):
    actions = {split: {f"{split}{n}": times(random, 3, 1.2, 2.4) for n in range(6)} for split in ("train", "val")}
    videos = layouts.tapos(Path("data/tapos"), actions)
    looks = np.stack([films.shot(seed, 1)[0] for seed in range(3)])
    for video, changes in zip(videos.values(), [*actions["train"].values(), *actions["val"].values()], strict=True):
        steps = np.searchsorted(np.add(changes, 1), np.arange(230) / 25)  # the action starts a second in
        films.encode(video, looks[(steps + random.integers(3)) % 3])
    trained, chance = train_and_score(run, "tapos", "f1_at_0.05")
    assert trained > chance + 0.3
    found = tpcli.segment(video, "event", model="runs/tapos").levels["event"]
    assert found.model == "tapos" and len(found.boundaries) >= 3


def test_movienet_from_keyframes(run, random, resnet_50, movie):
    scenes = {name: {f"tt{n}": random.integers(2, 6, 25).tolist()} for n, name in enumerate(("train", "val", "test"))}
    folders, looks = layouts.movienet(Path("data/movienet"), scenes), [films.shot(seed, 1)[0] for seed in range(3)]
    for film, lengths in (pair for split in scenes.values() for pair in split.items()):
        for shot, scene in enumerate(np.repeat(range(len(lengths)), lengths)):
            for place in range(3):
                cv2.imwrite(folders[film] / f"shot_{shot:04}_img_{place}.jpg", looks[scene % 3])
    trained, chance = train_and_score(run, "movienet", "ap")
    assert trained > chance + 0.3
    assert {"checkpoint.pt", "curves.png", "log.jsonl"} < {path.name for path in Path("runs/movienet").iterdir()}
    found = tpcli.segment(movie, "scene", model="runs/movienet", threshold=0).levels["scene"].boundaries
    assert found and {boundary.frame for boundary in found} <= {37, 90}
    run("inspect", movie, "--model", "runs/movienet")
    assert cv2.imread("movie.scene.inspect.png").std() > 10


def test_moviescenes_is_cross_validated(run, refused, random, movie):
    layouts.moviescenes(Path("data/moviescenes"), {f"tt{n}": random.integers(5, 12, 40).tolist() for n in range(2)})
    features = give_features("moviescenes", random)
    trained, chance = train_and_score(run, "moviescenes", "ap", *features)
    assert trained > chance + 0.3
    assert json.loads(Path("runs/moviescenes/fold0/learned-from.json").read_text())["items"] == ["tt1"]
    scored = run("eval", "--dataset", "moviescenes", "--model", "runs/moviescenes", *features)
    assert "Deviation" in scored.stdout and "no test" not in scored.stderr
    leaked = run("eval", "--dataset", "moviescenes", "--model", "runs/moviescenes/fold0", *features)
    assert "learned from 1 of these, so this is no test of it: tt1" in leaked.stderr
    assert "name one" in refused("segment", movie, "--model", "runs/moviescenes")


def test_movienets_real_labels(run, random, shared):
    shutil.copytree(shared / "data/annotations/movienet", "data/movienet", copy_function=shutil.copyfile)
    trained, chance = train_and_score(run, "movienet", "ap", *give_features("movienet", random), steps=400)
    assert trained > 3 * chance


def test_taposs_real_labels(run, random, shared):
    """Only its validation labels are at hand, so some of those stand in for the training split."""
    actions = sorted(load_plain(shared / "data/annotations/tapos/tapos_gt_val.pkl").items())
    for split, part in (("train", actions[:150]), ("val", actions[-50:])):
        layouts.place(Path(f"data/tapos/tapos_gt_{split}.pkl")).write_bytes(pickle.dumps(dict(part)))
    trained, chance = train_and_score(run, "tapos", "f1_at_0.05", *give_features("tapos", random, 8), steps=500)
    assert trained > chance + 0.2


def test_autoshots_released_output_gives_its_published_f1(run, shared):
    (case,) = json.loads((shared / "data/metric-cases/transnetv2_f1_autoshot_real.json").read_text())["cases"]
    found = {video["id"]: [[frame + 1, 1] for frame in video["pred_frames"]] for video in case["input"]["videos"]}
    Path("found.json").write_text(json.dumps(found))
    root = shared / "data/annotations/autoshot"
    printed = run("eval", "--dataset", "autoshot", "--root", root, "--predictions", "found.json", "--json").stdout
    assert json.loads(printed)["f1"] == pytest.approx(0.8405448717948718, abs=1e-9)


def test_the_image_encoder_is_frozen_on_a_cpu_unless_asked(run, random, resnet_50):
    (folder,) = layouts.movienet(Path("data/movienet"), {"train": {"tt0": [2, 2]}}).values()
    for shot, place in np.ndindex(4, 3):
        cv2.imwrite(folder / f"shot_{shot:04}_img_{place}.jpg", films.shot(shot // 2, 1)[0])
    short = [f"--set={stage}_schedule.steps=1" for stage in ("encoder", "backbone", "perceiver")]
    command = ["train", "--dataset", "movienet", *OPTIONS, *short, "--epochs", 1]
    assert "stays frozen" in run(*command, "--out", "frozen").stderr
    assert "stays frozen" not in run(*command, "--out", "tuned", "--tune-encoder").stderr
    frozen, tuned = (zoo.load_model(zoo.find_model(name)).encoder.resnet for name in ("frozen", "tuned"))
    assert frozen.conv1.weight.equal(resnet_50["conv1.weight"]) and not tuned.conv1.weight.equal(frozen.conv1.weight)


def test_missing_and_unreadable_videos_are_counted_and_named(run, refused, movie):
    assert "ClipShots" in refused("eval", "--dataset", "clipshots")
    labels = {name: (150, [(36, 37), (89, 90)]) for name in ("good", "absent", "broken")}
    videos = layouts.clipshots(Path("data/clipshots"), {"test": labels})
    shutil.copy(movie, videos["good"])
    videos["broken"].write_text("not a video")
    result = run("eval", "--dataset", "clipshots", "--json")
    assert json.loads(result.stdout)["f1"] == 1
    assert "1 of 3 for test have no video or keyframes: absent" in result.stderr
    assert "1 of 3 for test cannot be read" in result.stderr and "broken.mp4" in result.stderr


def test_a_run_says_what_it_will_take_before_it_describes_anything(run, random, resnet_50):
    folders = layouts.movienet(Path("data/movienet"), {"train": {"tt0": [2, 3], "tt1": [4, 1]}, "val": {"tt2": [1, 1]}})
    for (film, shots), place in product((("tt0", 5), ("tt2", 2)), range(3)):
        for shot in range(shots):
            cv2.imwrite(folders[film] / f"shot_{shot:04}_img_{place}.jpg", films.shot(shot // 2, 1)[0])
    steps = ["--set=backbone_schedule.steps=6", "--set=perceiver_schedule.steps=0", "--set=perceiver_schedule.epochs=2"]
    told = run("train", "--dataset", "movienet", *OPTIONS, *steps).stderr
    before = told[: told.index("Describing the training data")]
    assert "For training: videos 1 of 2, boundaries 1, positions about 15" in before
    assert "Describing 21 pictures, at least" in before and "MB of disk" in before
    assert "The backbone: 6 steps" in before and "Training the backbone: 6 of 6" in told
    assert "The perceiver: 80 steps" in before and "Training the perceiver: 80 of 80" in told
    cached = sum(path.stat().st_size for path in Path("runs/movienet/cache").glob("*.rows"))
    preset = zoo.read_preset(zoo.find_model("runs/movienet"))
    assert forecast.disk_bytes(preset, 15, 6, tune=False) == cached + 15 * 2 * 33
