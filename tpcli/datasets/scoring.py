"""Scoring a model's proposals by a data set's own rule, which takes them as a `--predictions` file would give them."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from tpcli.datasets.cache import Described
from tpcli.datasets.published.item import Scores, Task
from tpcli.datasets.published.predictions import HARD
from tpcli.detection.chapters import pick_chapters, usual_count
from tpcli.detection.windows import Proposal, span
from tpcli.metrics.scenes import spread
from tpcli.model.presets import Preset

SPREAD_FIGURES = ("ap", "ap_per_film")


def score_proposals(task: Task, films: Sequence[Described], found: Sequence[list[Proposal]], preset: Preset) -> Scores:
    """Scene AP needs a score for every shot, so for that alone the proposals are spread by Gaussians."""
    items, pairs = [film.item for film in films], list(zip(films, found, strict=True))
    if preset.level == "chapter":  # whose number is chosen, by the length or by being told, in place of a threshold
        alone, told = (
            task.score(items, {f.item.id: _chapters(f, own, knows) for f, own in pairs}) for knows in (False, True)
        )
        return replace(alone, figures=alone.figures | {"f1_told": told.figures["f1_told"]})
    scores = task.score(items, {film.item.id: predictions_of(film, own, preset.threshold) for film, own in pairs})
    rule = scores.rule.replace(f"above {HARD}", f"of {preset.threshold:g} or more")
    if preset.level != "scene":
        return replace(scores, rule=rule)
    dense = task.score(items, {film.item.id: _spread(film, own, preset.ap_spread) for film, own in pairs}).figures
    figures = scores.figures | {name: dense[name] for name in SPREAD_FIGURES}
    return replace(scores, figures=figures, rule=f"{rule}; for AP, spread by Gaussians of {preset.ap_spread:g} shots")


def predictions_of(film: Described, proposals: list[Proposal], threshold: float) -> list[tuple[float, float]]:
    """Scores are stretched, in the same order, so that the model's threshold falls where the rules draw their line."""
    if film.item.transcript:
        return _chapters(film, proposals, told=False)
    predictions = []
    for proposal in proposals:
        if proposal.score >= threshold:
            score = float(np.interp(proposal.score, [threshold, 1], [HARD + 1e-6, 1]))
        else:
            score = proposal.score / threshold * HARD
        start, end = span(proposal)
        whole = film.item.unit == "frame" and end > start  # a gradual transition is given as all its frames
        places = {film.place(position) for position in (range(start, end + 1) if whole else [proposal.position])}
        predictions += [(place, score) for place in sorted(places) if _is_inside(film, place)]
    return predictions


def _chapters(film: Described, proposals: list[Proposal], told: bool) -> list[tuple[float, float]]:
    seconds, times = film.item.truth.seconds, [film.places[round(proposal.position)] for proposal in proposals]
    count = len(film.item.labels) + 1 if told else usual_count(seconds)
    part = 0, max(seconds, film.places[-1])
    return [(float(times[place]), 1.0) for place in pick_chapters(times, [p.score for p in proposals], part, count)]


def _is_inside(film: Described, place: float) -> bool:
    return film.item.unit != "shot" or -0.5 <= place < len(film.item.truth) - 0.5


def _spread(film: Described, proposals: list[Proposal], deviation: float) -> list[tuple[float, float]]:
    sparse = [(film.place(proposal.position), proposal.score) for proposal in proposals]
    return list(enumerate(spread(sparse, len(film.item.truth), deviation).tolist()))
