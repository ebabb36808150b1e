"""A video's work must not grow with the folder that its results go into."""

from pathlib import Path

from tpcli.clips.writing import leftovers
from tpcli.core import outputs
from tpcli.core.names import Names
from tpcli.core.outputs import LEDGER, OutputFolder
from tpcli.core.settings import DEFAULT_NAME


def output():
    return OutputFolder(Path("out"), Path("a.mp4"))


def test_the_list_of_outputs_is_not_read_again_for_each_video(monkeypatch):
    Path("out").mkdir()
    Path("out", LEDGER).write_text("".join(f"{number:032x}\n" for number in range(20_000)))
    output().write("first.csv", b"1")
    sizes, real = [], outputs._Ledger._read_from
    monkeypatch.setattr(outputs._Ledger, "_read_from", lambda *a: (sizes.append(len(read := real(*a))), read)[1])
    output().write("second.csv", b"2")
    assert output().holds("first.csv") and 0 < sum(sizes) < 30_000


def test_a_list_that_was_removed_or_replaced_is_forgotten():
    Path("out").mkdir()
    output().write("a.csv", b"1")
    assert output().holds("a.csv")
    Path("out", LEDGER).write_text("0" * 32 + "\n")
    assert not output().holds("a.csv")
    output().write("a.csv", b"1")
    assert output().holds("a.csv")
    Path("out", LEDGER).unlink()
    assert not output().holds("a.csv")


def test_a_large_folder_is_listed_once_for_several_videos(monkeypatch):
    def names(stem):
        return Names(DEFAULT_NAME, stem, "shot", "mp4")

    for number in range(1000):
        for clip in (1, 2, 3):
            Path(f"v{number}.shot-00{clip}.mp4").touch()
    listings, real = [], Path.iterdir
    monkeypatch.setattr(Path, "iterdir", lambda folder: listings.append(folder) or real(folder))
    for stem in ("v1", "v10", "v999"):
        current = [Path(f"{stem}.shot-001.mp4"), Path(f"{stem}.shot-002.mp4")]
        assert leftovers(Path(), names(stem), current) == [Path(f"{stem}.shot-003.mp4")]
    assert len(listings) == 1
