"""A video's work must not grow with the folder that its results go into."""

from pathlib import Path

from tpcli.core import outputs
from tpcli.core.outputs import LEDGER, OutputFolder


def output():
    return OutputFolder(Path("out"))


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


def test_a_folder_of_an_old_release_is_listed_once_for_several_videos(monkeypatch):
    Path("out").mkdir()
    clips = [output().write(f"v{video}-{clip}.mp4", b"1") for video in range(3) for clip in (1, 2)]
    Path("out", LEDGER).write_text("".join(f"{output().entry(clip.name).digest}\n" for clip in clips))
    listings, real = [], Path.glob
    monkeypatch.setattr(Path, "glob", lambda folder, pattern: listings.append(pattern) or real(folder, pattern))
    for first, second in zip(clips[::2], clips[1::2], strict=True):
        assert output().remove_superseded(first.name, [first], f"{first.name[:2]}.*") == [second]
    assert listings.count("*") == 1
