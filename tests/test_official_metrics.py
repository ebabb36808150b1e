"""Each benchmark's rule: cases worked by hand, then the output of the official scripts where it is at hand."""

import json
from statistics import fmean

import numpy as np
import pytest
from pytest import approx

from tpcli.metrics import events, scenes, shots, soccernet
from tpcli.metrics.counts import Counts


def test_an_event_clip_is_scored_against_the_rater_that_suits_it():
    clip = events.timed_clip([[1], [2, 6], [9]], [2.4, 7, 11], duration=10)
    assert events.count_events([clip], 0.05) == Counts(hits=1, found=2, true=2)
    assert events.count_events([clip], 0.1) == Counts(hits=2, found=2, true=2)
    assert events.timed_clip([[1]], [1], 10, agreement=0.29) is None


def test_a_tapos_action_counts_both_its_end_frames():
    clip = events.framed_clip([100, 150, 199], [55, 100])
    assert events.count_events([clip], 0.05) == Counts(hits=1, found=1, true=1)


def test_soccernet_gives_a_change_to_the_highest_score_and_types_the_rest_by_place():
    half = soccernet.Half({10: "abrupt", 40: "logo"}, {11: 0.9, 30: 0.8, 40: 0.7})
    # Precision is 1 up to a recall of a half, which is six of the eleven levels, and 2/3 beyond.
    expected = {"all": (6 + 5 * 2 / 3) / 11, "abrupt": 1, "smooth": 0, "logo": 0.5}
    assert soccernet.boundary_map([half], 2) == approx(expected)


def test_scene_overlap_and_recall():
    film = np.array([[0, 100], [101, 150], [151, 300], [301, 400]])
    labels, found = np.array([1, 0, 1]), np.array([0, 1, 1])
    assert scenes.mean_iou(film, labels, found) == approx((100 / 150 + 149 / 199) / 2)
    assert scenes.exact_recall(labels, found) == 0.5
    assert scenes.recall_at_3s(film, labels, found) == approx(1, abs=1e-5)
    assert scenes.average_precision(np.zeros(0), np.zeros(0)) == 0


def test_consecutive_frames_are_one_transition_and_a_cut_may_be_two_frames_off():
    found = shots.join_runs([1, 22, 53, 71, 70, 72])
    assert found == [(0, 1), (21, 22), (52, 53), (69, 72)]
    assert shots.count_transnet([(19, 20), (49, 50), (60, 80)], found, 100) == Counts(hits=2, found=3, true=3)


def test_trecvid_matches_one_to_one_within_type_and_takes_short_transitions_for_cuts():
    truth = [(10, 11), (50, 56), (100, 120), (121, 140), (200, 220)]
    found = [(16, 17), (53, 54), (110, 130), (210, 211)]
    assert shots.count_trecvid(truth, found) == {"cut": Counts(2, 3, 2), "gradual": Counts(1, 1, 3)}
    assert shots.count_trecvid([(10, 11)], [(17, 18)])["cut"].hits == 0
    # The first truth takes the prediction that it shares most with, which the second needed.
    assert shots.count_trecvid([(0, 20), (25, 40)], [(0, 7), (8, 30)])["gradual"].hits == 1


def ratios(counts):
    return {"precision": counts.precision, "recall": counts.recall, "f1": counts.f1}


def errors(counts):
    return {"tp": counts.hits, "fp": counts.found - counts.hits, "fn": counts.true - counts.hits} | ratios(counts)


def pooled(counts):
    return sum(counts, Counts())


def at_each_distance(clips):
    tallies = [events.count_events(clips, distance) for distance in events.DISTANCES]
    rows = [
        ratios(c) | {"recall": events.recall(c), "tp": c.hits, "num_pos": c.true, "num_det": c.found} for c in tallies
    ]
    return {key: [row[key] for row in rows] for key in rows[0]} | {"avg_f1": fmean(c.f1 for c in tallies)}


def gebd_f1(truth, pred):
    return at_each_distance(
        [
            events.timed_clip(v["substages_timestamps"], pred.get(name, []), v["video_duration"], v["f1_consis_avg"])
            for name, v in truth.items()
        ]
    )


def tapos_f1(truth, pred):
    return at_each_distance([events.framed_clip(frames, pred.get(name, [])) for name, frames in truth.items()])


def soccernet_map(framerate, nms, halves):
    figures = soccernet.boundary_map(
        [soccernet.Half(dict(h["truth"]), dict(h["pred"])) for h in halves], framerate, nms
    )
    return figures | {"mAP": figures["all"]}


def movienet_ap(movies):
    films = [(np.array(film["scores"]), np.array(film["labels"])) for film in movies.values()]
    each = [scenes.average_precision(*film) for film in films]
    return {
        "ap": scenes.average_precision(*np.concatenate(films, axis=1)),
        "mean_ap_per_movie": fmean(each),
        "mean_ap_per_movie_rounded_lgss": fmean(np.round(each, 2)),
    }


def movienet_hard(movies):
    films = [[np.array(film[key]) for key in ("shots", "labels", "pred")] for film in movies.values()]
    overlaps = [scenes.mean_iou(*film) for film in films]
    return {
        "miou": None if None in overlaps else fmean(overlaps),
        "miou_full_cover_eluvio": fmean(scenes.full_cover_iou(*film) for film in films),
        "recall": fmean(scenes.exact_recall(*film[1:]) for film in films),
        "recall_at_3s": fmean(scenes.recall_at_3s(*film) for film in films),
    }


def transnetv2_f1(tolerance, videos):
    tallies, per_video = [], []
    for video in videos:
        ends = np.ravel(video["truth_shots"])[1:-1].reshape(-1, 2).tolist()
        found = shots.join_runs(frame + 1 for frame in video["pred_frames"])
        tallies.append(shots.count_transnet(ends, found, video["n_frames"], tolerance))
        last = video["n_frames"] - 1
        parted = [[a, b] for a, b in np.reshape([0, *np.ravel(found), last], (-1, 2)) if 0 < b >= a]
        per_video.append(errors(tallies[-1]) | {"pred_shots": parted or [[0, last]]})
    total = pooled(tallies)
    return errors(total) | {"f1": total.f1 or None, "per_video": per_video}


def clipshots_overlap(truth, pred):
    videos = [shots.count_clipshots(v["transitions"], pred[n]["cut"], pred[n]["gradual"]) for n, v in truth.items()]
    totals = {group: pooled(video[group] for video in videos) for group in ("cut", "gradual", "all")}
    return {
        group: {"correct": c.hits, "n_truth": c.true, "n_pred": c.found} | {k: v or None for k, v in ratios(c).items()}
        for group, c in totals.items()
    }


def pyscenedetect_match(tolerance, videos):
    tallies = [shots.count_pyscenedetect(video["cuts"], video["fades"], video["pred"], tolerance) for video in videos]
    return {key: errors(pooled(t[group] for t in tallies)) for key, group in (("cuts", "cut"), ("fades", "gradual"))}


RULES = {
    "clipshots_overlap": clipshots_overlap,
    "gebd_f1": gebd_f1,
    "movienet_ap": movienet_ap,
    "movienet_miou": movienet_hard,
    "movienet_recall": movienet_hard,
    "pyscenedetect_match": pyscenedetect_match,
    "soccernet_map": soccernet_map,
    "tapos_f1": tapos_f1,
    "transnetv2_f1": transnetv2_f1,
    "transnetv2_f1_autoshot_real": transnetv2_f1,
}


def flatten(value, path=""):
    if not isinstance(value, dict | list):
        return {path: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {name: leaf for key, part in parts for name, leaf in flatten(part, f"{path}/{key}").items()}


def test_every_file_of_cases_has_a_rule(shared):
    assert {path.stem for path in (shared / "data/metric-cases").glob("*.json")} == RULES.keys()


@pytest.mark.parametrize("name", RULES)
def test_the_official_scripts_agree(shared, name):
    cases = json.loads((shared / "data/metric-cases" / f"{name}.json").read_text())["cases"]
    assert cases
    for case in cases:
        ours, expected = flatten(RULES[name](**case["input"])), flatten(case["expected"])
        assert {key: ours[key] for key in expected} == approx(expected, abs=1e-9), case["name"]
