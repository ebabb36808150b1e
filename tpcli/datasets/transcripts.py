"""`transcripts`: timed words with their publishers' chapters, in JSON Lines files with one video a line."""

import json
import math
import zlib
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple

import numpy as np

from tpcli.core.errors import DatasetError
from tpcli.core.transcript import Caption
from tpcli.datasets.published.item import Item, Label, Predictions, Scores, Task
from tpcli.datasets.published.predictions import hard
from tpcli.datasets.published.splits import check_split
from tpcli.features.sentence_cues import PictureAndSound
from tpcli.metrics.chapters import TOLERANCE, chapter_f1

EXPECTED = (
    "it needs .jsonl files with one video a line, each with id, seconds, lines and chapters; see docs/chapters.md"
)
OPENING = 5  # seconds in which a chapter's start is the video's own, and no boundary


class Talk(NamedTuple):
    captions: list[Caption]
    seconds: float
    seen: PictureAndSound


def read_items(root: Path, split: str) -> list[Item]:
    """`train` has the same videos as `all`, but every second one is given a simulated picture."""
    check_split(split, ("all", "train"))
    items: list[Item] = []
    for file in sorted(root.rglob("*.jsonl")):
        for number, line in enumerate(file.read_bytes().splitlines(), 1):
            try:
                items += [_item(file, json.loads(line), split == "train" and number % 2 == 0)] if line.strip() else []
            except (KeyError, TypeError, ValueError, RecursionError) as error:
                cause = f"it lacks {error}" if isinstance(error, KeyError) else error
                raise DatasetError(f"{file}: line {number}: {cause}; {EXPECTED}") from error
    if not items:
        raise DatasetError(f"{root}: no data in it; {EXPECTED}")
    return items


def _item(file: Path, video: dict[str, Any], pictured: bool) -> Item:
    name, seconds = f"{file.stem}/{video['id']}", _seconds(video["seconds"])
    lines = sorted(video["lines"], key=lambda line: _seconds(line[0]))
    following = [*(line[0] for line in lines[1:]), seconds]
    captions = [
        Caption(_seconds(start), max(_seconds(start), _seconds(end or after)), " ".join(str(text).split()))
        for (start, end, text), after in zip(lines, following, strict=True)
    ]
    starts = sorted(time for start, _ in video["chapters"] if (time := _seconds(start)) > OPENING)
    random = np.random.default_rng(zlib.crc32(name.encode(errors="replace")))
    seen = simulated_picture(starts, seconds, random) if pictured else PictureAndSound()
    return Item(name, "second", [Label(start) for start in starts], Talk(captions, seconds, seen), transcript=file)


def _seconds(value: Any) -> float:
    if not 0 <= (seconds := float(value)) < 1e6:
        raise ValueError(f"{value} is no time in seconds")
    return seconds


def simulated_picture(chapters: Sequence[float], seconds: float, random: np.random.Generator) -> PictureAndSound:
    """No picture comes with the transcripts, so these odds are assumptions, and the model learns no more than them."""

    def times(per_minute: tuple[float, float], at_chapters: tuple[float, float]) -> list[float]:
        rate = math.exp(random.uniform(*np.log(per_minute)))
        chosen = np.array(chapters)[random.random(len(chapters)) < random.uniform(*at_chapters)]
        elsewhere = random.uniform(0, seconds, random.poisson(rate * seconds / 60))
        return sorted([*elsewhere, *(chosen + random.normal(-0.5, 1, len(chosen)))])

    cuts = times((0.3, 12), (0.3, 0.9)) if random.random() < 0.7 else []
    slides = times((0.3, 4), (0.4, 0.9)) if random.random() < 0.5 else []
    title_cards = times((0.02, 0.3), (0.1, 0.9)) if random.random() < 0.4 else []
    return PictureAndSound(cuts, slides, title_cards)


def score_chapters(items: Sequence[Item], predictions: Predictions) -> Scores:
    """Told the number of chapters, the predictions with the highest scores count."""
    alone, told = [], []
    for item in items:
        true, found = [label.position for label in item.labels], predictions[item.id]
        strongest = sorted(found, key=lambda prediction: -prediction[1])[: len(true)]
        alone.append(chapter_f1(hard(found), true))
        told.append(chapter_f1([position for position, _ in strongest], true))
    return Scores(
        {"f1": fmean(alone), "f1_told": fmean(told)},
        f"the mean of the videos' F1, within {TOLERANCE} s",
        {"f1": "F1", "f1_told": "F1, told the number of chapters"},
    )


TASK = Task(read_items, score_chapters, ("all", "train"), ("train",), None, "all", EXPECTED)
