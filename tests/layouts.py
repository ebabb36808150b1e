"""Write annotation files as each data set lays them out.

Each function takes boundaries by split and name, and returns where the media of each item belong, by the item's id.
The folders above those places exist.
"""

import json
import pickle
from itertools import pairwise
from pathlib import Path

import numpy as np


def place(path: Path) -> Path:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path


def write_json(path, content):
    place(path).write_text(json.dumps(content))


def write_rows(path, rows, separator=" "):
    place(path).write_text("".join(separator.join(map(str, row)) + "\n" for row in rows))


def soccernet(root, splits):
    """{"train" | "valid" | "test": {game: [first half, second half]}}, a half being [(seconds, change_type), ...].

    Returns each half's video. Its features go beside it, as `1_ResNET_TF2_PCA512.npy`.
    """
    media = {}
    for split, games in splits.items():
        write_json(root / f"SoccerNetCameraChanges{split.title()}.json", {"league": {"2020-2021": list(games)}})
        for game, halves in games.items():
            folder, entries = f"league/2020-2021/{game}", []
            for half, changes in enumerate(halves, 1):
                media[f"{folder}/{half}"] = root / folder / f"{half}_224p.mkv"
                for time, kind in changes:
                    clock = f"{half} - {int(time) // 60:02}:{int(time) % 60:02}"
                    entry = {"gameTime": clock, "position": str(round(time * 1000)), "change_type": kind}
                    entries.append(entry | {"label": "Main camera center", "replay": "real-time"})
            write_json(root / folder / "Labels-cameras.json", {"UrlLocal": folder, "annotations": entries})
    return media


def kinetics_gebd(root, splits, duration=10.0, fps=30.0, raw=False):
    """{"train" | "val": {id: [seconds, ...]}}, on which three raters agree. Returns each clip's video."""
    media = {}
    for split, clips in splits.items():
        stored = {}
        for name, times in clips.items():
            video = f"juggling/{name}_000000_{round(duration):06}.mp4"
            media[name] = place(root / "videos" / video)
            marks = [{"start_time": time, "end_time": time, "label": "EventChange Action"} for time in times]
            stored[name] = {
                "fps": fps,
                "num_frames": round(duration * fps),
                "video_duration": duration,
                "path_video": video,
                "f1_consis": [1.0] * 3,
                "f1_consis_avg": np.float64(1),
                "substages_timestamps": [marks if raw else list(times)] * 3,
            }
        file = f"k400_{split}_raw_annotation.pkl" if raw else f"k400_mr345_{split}_min_change_duration0.3.pkl"
        place(root / file).write_bytes(pickle.dumps(stored))
    return media


def tapos(root, splits, duration=8.0, fps=25, shot_start=0.5, lead_in=0.5):
    """{"train" | "val": {video: [seconds into its one action, ...]}}. Returns each action's video.

    The action starts `shot_start + lead_in` seconds into the video and lasts `duration`.
    """
    media, stored, frames = {}, {}, round(duration * fps)
    key = f"s00001_{lead_in:.3f}_{lead_in + duration:.3f}".replace(".", "_")
    for split, videos in splits.items():
        for name, times in videos.items():
            media[f"{name}_{key}"] = place(root / "videos" / f"{name}.mp4")
            action = {
                "action": 1,
                "substages": [0, *(round(time * fps) for time in times), frames],
                "total_frames": frames,
                "shot_timestamps": [shot_start, shot_start + lead_in + duration],
                "subset": split,
            }
            stored[name] = {key: action}
    write_json(root / "tapos_annotation.json", stored)
    return media


def moviescenes(root, films, shot_frames=96):
    """{film: [shots in a scene, ...]}. Returns each film's folder for `shot_0000_img_0.jpg` and so on."""
    for film, scenes in films.items():
        starts, ends = range(0, sum(scenes) * shot_frames, shot_frames), np.cumsum(scenes) - 1
        shots = [(s, s + shot_frames - 1, *(s + shot_frames * k // 4 for k in (1, 2, 3))) for s in starts]
        write_rows(root / "scene318/shot_movie318" / f"{film}.txt", shots)
        write_rows(root / "scene318/label318" / f"{film}.txt", [(f"{n:04}", int(n in ends)) for n in range(ends[-1])])
        (root / "240P" / film).mkdir(parents=True, exist_ok=True)
    return {film: root / "240P" / film for film in films}


def movienet(root, splits, shot_frames=96):
    """{"train" | "val" | "test": films}, with the films and the result as for `moviescenes`."""
    films = {film: scenes for split in splits.values() for film, scenes in split.items()}
    lists = {split: list(splits.get(split, ())) for split in ("train", "val", "test")}
    write_json(root / "scene318/meta/split318.json", lists | {"all": list(films)})
    return moviescenes(root, films, shot_frames)


def clipshots(root, splits):
    """{"train" | "test": {name: (frames, [(old shot's last frame, new shot's first), ...])}}. Returns the videos."""
    for split, videos in splits.items():
        stored = {f"{name}.mp4": {"transitions": t, "frame_num": float(frames)} for name, (frames, t) in videos.items()}
        write_json(root / "annotations" / f"{split}.json", stored)
    return {name: place(root / "videos" / split / f"{name}.mp4") for split in splits for name in splits[split]}


def bbc(root, episodes):
    """{title: [[frames in a shot, ...] for each scene]}, with no splits. Returns each episode's video."""
    media = {}
    for number, (title, scenes) in enumerate(episodes.items(), 1):
        name, edges = f"{number:02}_{title}", np.cumsum([0, *(frames for scene in scenes for frames in scene)])
        write_rows(root / "annotations/shots" / f"{name}.txt", [(a, b - 1) for a, b in pairwise(edges)], "\t")
        write_rows(root / "annotations/scenes/annotator_0" / f"{name}.txt", [np.cumsum([0, *map(len, scenes)])], ",")
        media[name] = place(root / "videos" / f"bbc_{number:02}.mp4")
    return media
