import sys
from fractions import Fraction
from pathlib import Path

import films
import numpy as np
import pytest
import talks
import torch
from click.testing import CliRunner
from safetensors.torch import load_file

from tpcli.cli.main import main
from tpcli.core.errors import ModelError
from tpcli.core.record import Boundary, Level, Media, Record, Video
from tpcli.features.encoder import load_encoder
from tpcli.model.devices import choose_device
from tpcli.model.pretrained import RESNET_50, find_encoder
from tpcli.words.sentence_encoder import load_sentence_encoder

SHARED = Path(__file__).parents[2] / "shared"


def pytest_runtest_setup(item):
    if item.get_closest_marker("linux") and sys.platform != "linux":
        pytest.skip("it needs Linux's signals, devices, shell or file names")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """A log may name a file that is not UTF-8, and xdist cannot send such text between its processes."""
    report = yield
    report.sections = [(title, text.encode(errors="backslashreplace").decode()) for title, text in report.sections]
    return report


@pytest.fixture(scope="session", autouse=True)
def told_of_any_unused_gpu():
    """A process says so once, which would add a line to some test's output."""
    choose_device("auto")


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(scope="session")
def movie(tmp_path_factory):
    """150 frames at 25 a second with sound, cut at 37 and 90."""
    frames = films.numbered(films.cut_together(37, 53, 60))
    return films.encode(tmp_path_factory.mktemp("movie") / "movie.mp4", frames, sound="sine=d=6")


@pytest.fixture
def run():
    def invoke(*arguments, status=0):
        result = CliRunner().invoke(main, [str(argument) for argument in arguments], catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return invoke


@pytest.fixture
def refused(run):
    """Run a command that must fail with one error line, and return that line."""

    def invoke(*arguments):
        result = run(*arguments, status=1)
        assert result.stdout == ""
        (line,) = result.stderr.splitlines()
        assert line.startswith("Error: ")
        return line

    return invoke


@pytest.fixture(scope="session")
def encoder():
    try:
        return load_encoder(find_encoder(None), torch.device("cpu"))
    except ModelError as error:
        pytest.skip(f"the image encoder cannot be fetched here: {error}")


@pytest.fixture
def words():
    try:
        load_sentence_encoder(torch.device("cpu"))
    except ModelError as error:
        pytest.skip(f"the sentence encoder cannot be fetched here: {error}")
    Path("talk.srt").write_text(talks.srt())


@pytest.fixture(scope="session")
def resnet_50():
    try:
        return load_file(find_encoder(None, RESNET_50))
    except ModelError as error:
        pytest.skip(f"ResNet-50 cannot be fetched here: {error}")


@pytest.fixture(scope="session")
def shared():
    if not (SHARED / "data").is_dir():
        pytest.skip("the labelled videos are not beside this checkout, in ../shared")
    return SHARED


@pytest.fixture
def make_record():
    def make(cuts, frames, rate=Fraction(25), timecode=None, path="/films/demo.mov"):
        boundaries = tuple(Boundary(cut, float(cut / rate), 0.9, "cut", (cut, cut)) for cut in cuts)
        video = Video(Path(path), frames, rate, float(frames / rate), timecode, 0.0, False, "", media=Media(1920, 1080))
        return Record(video, {"shot": Level("shot-v1", 0.5, boundaries)}, "shot")

    return make


@pytest.fixture
def shot_features():
    random = np.random.default_rng(0)
    Path("films").mkdir()
    for index in range(8):
        labels = random.random(79) < 0.12
        features = random.normal(size=(80, 32))[np.cumsum([0, *labels])] + 0.3 * random.normal(size=(80, 32))
        np.savez(f"films/{index}.npz", features=features, labels=labels, shots=np.arange(80)[:, None] * 100 + [0, 99])
