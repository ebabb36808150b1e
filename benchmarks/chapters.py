"""The chapter model beside its baselines, on channels that it did not learn from.

    python benchmarks/chapters.py ../shared/data/chapters runs/chapters

It trains one model for each scored channel, without that channel, into the second folder. It then prints the F1 within
15 s when told the number of chapters, on the videos that ../shared/tools/score_chapters.py takes.
"""

import sys
from pathlib import Path
from statistics import fmean

import numpy as np
import torch

from tpcli.core.progress import silent
from tpcli.datasets.cache import Cache, Described
from tpcli.datasets.source import Source
from tpcli.datasets.transcripts import read_items
from tpcli.detection.chapters import pick_chapters, sentence_scores
from tpcli.detection.windows import Detection
from tpcli.metrics.chapters import chapter_f1
from tpcli.model.detector import Detector
from tpcli.model.opening_words import PHRASE_COLUMNS, WORD_COLUMNS
from tpcli.model.zoo import TRAINED_FILE, load_model
from tpcli.training.train import train

# Each scored channel, and the files that its model must not learn from. The translations are of the same videos.
CHANNELS = {name: name for name in ("coderefinery", "ml-lectures", "tech-interviews", "engineering-kiosk-de")}
CHANNELS |= {"3blue1brown": "3blue1brown*", "3blue1brown-translated": "3blue1brown*"}
VIDEOS_A_CHANNEL, LONGEST = 35, 6000
CHANGE_COLUMNS = slice(-10, -4)  # of terms and of meaning, over 4, 8 and 16 sentences


def model_without(pattern: str, root: Path, runs: Path) -> Detector:
    folder = runs / f"without-{pattern.rstrip('*')}"
    if not (folder / TRAINED_FILE).exists():
        train("transcripts", Source((root,), ("lex-fridman", pattern), validation=0, cache=runs / "cache"), folder)
    return load_model(folder / TRAINED_FILE)


def standardised(values: torch.Tensor) -> np.ndarray:
    return ((values - values.mean()) / values.std()).numpy()


def scores_of(detector: Detector, rows: torch.Tensor) -> dict[str, np.ndarray]:
    """Each method's score for every sentence."""
    detection, words = Detection(detector), detector.backbone.opening_words
    proposals, change = detection.run(rows), standardised(rows[:, CHANGE_COLUMNS].sum(1))
    phrases = standardised(words.phrases[rows[:, :PHRASE_COLUMNS].long(), 0].sum(1))
    return {
        "The perceiver": np.array(sentence_scores(proposals, detection.coherence)),
        "Peaks of its coherence score": np.array(detection.coherence),
        "Terms + meaning + opening words": np.exp(0.7 * change + words(rows[None, :, :WORD_COLUMNS])[0].numpy()),
        "Terms + meaning + 0.6 x phrases": np.exp(change + 0.6 * phrases),
    }


def f1_of(detector: Detector, film: Described) -> dict[str, float]:
    true, times, seconds = [label.position for label in film.item.labels], film.places[1:], film.item.truth.seconds
    found = {
        method: times[pick_chapters(times, scores[1:], (0, max(seconds, times[-1])), len(true) + 1)]
        for method, scores in scores_of(detector, film.example.cues[:]).items()
    }
    found["Even spacing"] = np.linspace(0, seconds, len(true) + 2)[1:-1]
    return {method: 100 * chapter_f1(starts.tolist(), true) for method, starts in found.items()}


def main(root: Path, runs: Path) -> None:
    items = [
        item for item in read_items(root, "all") if item.truth.seconds <= LONGEST and len(item.truth.captions) > 30
    ]
    for channel, pattern in CHANNELS.items():
        detector = model_without(pattern, root, runs)
        own = [item for item in items if item.transcript.stem == channel][:VIDEOS_A_CHANNEL]
        films = Cache(runs / "cache", detector, Source((root,)), silent).describe(own, "test")
        videos = [f1_of(detector, film) for film in films]
        print(channel, *(f"  {name}: {fmean(video[name] for video in videos):.1f}" for name in videos[0]), sep="\n")


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
