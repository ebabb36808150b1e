"""Annotation files and predictions as people save them, damage them or fill them with what should not run."""

import os
import pickle
import random
from pathlib import Path

import layouts
import numpy as np
import pytest
import torch

from tpcli.core.errors import DatasetError
from tpcli.datasets.published import download
from tpcli.datasets.published.item import Item
from tpcli.datasets.published.pickles import load_plain
from tpcli.datasets.published.predictions import pair_up, read_predictions
from tpcli.datasets.published.reading import LARGEST_FILE, read_spans
from tpcli.datasets.published.tasks import find_task


def saved(content):
    path = Path("file")
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return path


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff0\t9\r\n10\t29\r\n",
        "Shots of reel 2\n\nfirst;last\n0;9\n;\n10;29;\n\n",
        '"0","9"\r"10","29"',
        "01_Caves, 2024-05-01\n0 9\n10 29",
        "  10.0 | 29.0\n0   9\n",
        "0 9 2 4 6\n10 29 15 20 25\n",
    ],
)
def test_a_table_reads_the_same_however_it_was_saved(text):
    assert read_spans(saved(text)).tolist() == [[0, 9], [10, 29]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("0 9\n10 1,029\n", "line 2 is '10 1,029'"),
        ("0 1.000\n", "line 1"),
        ("NaN 9\n10 29\n", "line 1"),
        ("about 0 9\n10 29\n", "line 1"),
        ("1E+00 9E+00\n10 29\n", "line 1"),
        ("0 9x\n10 29\n", "line 1"),
        ("0 9\nten 29\n", "line 2"),
        ("9 0\n", "9 to 0 is not a range"),
        ("first last\n", "no numbers"),
        ("0 9\n".encode("utf-16"), "UTF-8"),
    ],
)
def test_an_unclear_table_is_refused(content, cause):
    with pytest.raises(DatasetError, match=f"^file: .*{cause}"):
        read_spans(saved(content))


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([(0, 0), (2, 1)], "shot 1 has no label"),
        ([(0, 0), (0, 1)], "two labels"),
        ([(0, 2)], "the label 2"),
        ([(shot, 0) for shot in range(5)], "3 shots, but 5 labels"),
    ],
)
def test_movienet_labels_must_fit_their_shots(tmp_path, rows, cause):
    layouts.moviescenes(tmp_path, {"tt1": [1, 2]})
    layouts.write_rows(tmp_path / "scene318/label318/tt1.txt", rows)
    with pytest.raises(DatasetError, match=rf"tt1\.txt: .*{cause}"):
        find_task("movienet", None)[1].read(tmp_path, "all")


@pytest.mark.parametrize("read", [read_spans, load_plain, read_predictions])
def test_an_absent_or_huge_file_is_refused(read):
    with pytest.raises(DatasetError, match="file: No such file"):
        read(Path("file"))
    os.truncate(saved(b""), LARGEST_FILE + 1)
    with pytest.raises(DatasetError, match="256 MB"):
        read(Path("file"))


def test_a_root_with_too_many_files_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(download, "MOST_FILES", 1)
    layouts.moviescenes(tmp_path, {"tt1": [1, 2]})
    with pytest.raises(DatasetError, match="the data set's own folder"):
        download.Download(tmp_path, "")


@pytest.mark.parametrize("protocol", range(2, 6))
def test_pickles_of_arrays_and_tensors_load(protocol):
    arrays = [np.arange(6).reshape(2, 3).T, np.array([1.5], ">f4"), np.zeros(0), np.array(["ab"])]
    tensors = [torch.arange(12.0).reshape(3, 4)[1:, ::2], torch.tensor([True]), torch.tensor(3), torch.zeros(0)]
    loaded = load_plain(saved(pickle.dumps([*arrays, *tensors, np.float64(2.5), {"é": {1}}], protocol)))
    assert [array.tolist() for array in loaded[:-2]] == [array.tolist() for array in (*arrays, *tensors)]
    assert loaded[-2:] == [2.5, {"é": {1}}]


def test_pickles_from_old_numpy_and_python_2_load():
    old = pickle.dumps(np.arange(3), 2).replace(b"numpy._core", b"numpy.core")
    assert load_plain(saved(old)).tolist() == [0, 1, 2]
    assert load_plain(saved(b"\x80\x02U\x04caf\xe9.")) == "café"


class MakesFolder:
    def __reduce__(self):
        return os.mkdir, ("made",)


class HidesInTensor:
    def __reduce__(self):
        return torch.storage._load_from_bytes, (pickle.dumps(MakesFolder()),)


@pytest.mark.parametrize("content", [MakesFolder(), HidesInTensor(), np.array([MakesFolder()]), np.array([None])])
def test_a_pickle_runs_no_code(content):
    with pytest.raises(DatasetError, match="file: not a pickle of plain data"):
        load_plain(saved(pickle.dumps(content)))
    assert not Path("made").exists()


def test_predictions_keep_their_order():
    assert read_predictions(saved('\ufeff{"a": [[7, 1], [2.5, 0]],\r\n"b": []}')) == {"a": [(7, 1), (2.5, 0)], "b": []}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "line 1"),
        ("[]", "not an object"),
        ('{"a": 3}', "'a' has no list"),
        ('{"a": [3]}', "'a' has 3, which is not two numbers"),
        ('{"a": [[3, true]]}', "not two numbers"),
        ('{"a": [[NaN, 1]]}', "the position nan"),
        ('{"a": [[3, 85]]}', "the score 85"),
        ('{"a": [], "a": []}', "listed 2 times"),
        pytest.param("[" * 100_000, "recursion", id="deep"),
    ],
)
def test_bad_predictions_are_refused(text, cause):
    with pytest.raises(DatasetError, match=f"^file: expected JSON like .*{cause}"):
        read_predictions(saved(text))


def test_ids_that_match_nothing_are_counted_and_refused_if_all_are(caplog):
    items = [Item(name, "frame", []) for name in ("a", "b")]
    assert [found for _, found in pair_up(items, {"A.MP4": [(1, 1)], "x": [], "y": []})] == [[(1, 1)], []]
    assert caplog.messages == [
        "2 predicted ids are not in this split and are ignored: x, y",
        "1 of 2 have no predictions and count as missed: b",
    ]
    with pytest.raises(DatasetError, match="like 'x', not 'a'"):
        pair_up(items, {"x": []})
    with pytest.raises(DatasetError, match="list a twice"):
        pair_up(items, {"a": [], "a.mp4": []})


WRITERS = {
    ("soccernet", "shot"): lambda root: layouts.soccernet(root, {"test": {"g": [[(3.5, "logo")], [(9, "abrupt")]]}}),
    ("kinetics-gebd", "event"): lambda root: layouts.kinetics_gebd(root, {"val": {"a": [2, 5]}}, raw=True),
    ("tapos", "event"): lambda root: layouts.tapos(root, {"val": {"a": [2, 5]}}),
    ("movienet", "scene"): lambda root: layouts.movienet(root, {"test": {"tt1": [2, 3, 2]}}),
    ("clipshots", "shot"): lambda root: layouts.clipshots(root, {"test": {"a": (99, [(9, 10), (20, 30)])}}),
    ("bbc", "scene"): lambda root: layouts.bbc(root, {"Caves": [[10, 20], [30], [5, 5]]}),
}


@pytest.mark.parametrize(("name", "level"), WRITERS)
def test_a_damaged_file_gives_figures_or_one_line(tmp_path, name, level):
    WRITERS[name, level](tmp_path)
    task, chance = find_task(name, level)[1], random.Random(0)
    originals = {path: path.read_bytes() for path in sorted(tmp_path.rglob("*")) if path.is_file()}
    refusals = 0
    for _ in range(200):
        path, content = chance.choice(list(originals.items()))
        at = chance.randrange(len(content))
        patch = chance.choice([b"", b"0", b"-", b"9999", b"e999", b"\n", b"null", b"[]", chance.randbytes(1)])
        path.write_bytes(content[:at] + patch + content[at + chance.randrange(4) :])
        try:
            items = task.read(tmp_path, task.test)
            scores = task.score(items, {item.id: [(label.position, 1) for label in item.labels] for item in items})
            assert all(np.isfinite(figure) for figure in scores.figures.values())
        except DatasetError as error:
            assert "\n" not in str(error)
            refusals += 1
        path.write_bytes(content)
    assert refusals
