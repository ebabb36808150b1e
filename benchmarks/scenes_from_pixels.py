"""Score the bundled scene model on whole videos: a boundary hits a true one if it lies within three seconds.

    python benchmarks/scenes_from_pixels.py FOLDER

FOLDER is as for shots.py. The videos whose labels give "scene_starts", in frames, are scored.
"""

import json
import sys
from pathlib import Path

import tpcli
from tpcli.datasets.example import Mark
from tpcli.training.thresholds import count_hits

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        if "scene_starts" in label:
            record = tpcli.segment(folder / name, "scene")
            found = [boundary.frame for boundary in record.levels["scene"].boundaries]
            counts = count_hits(found, [Mark(frame) for frame in label["scene_starts"]], 3 * float(record.video.rate))
            print(f"{name}: {len(found) + 1} scenes, F1 {100 * counts.f1:.1f} ({counts})")
