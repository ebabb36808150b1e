"""Score scene models from the video up, on the labelled programmes: each by the fold that left it out, and scene-v1.

    python benchmarks/scenes_from_video.py DATA OUT

DATA and OUT are as for scenes.py, which must have run. The records are left in OUT, as JSON Lines.
"""

import json
import sys
from collections import Counter
from pathlib import Path

from scenes import FOLDS, LABELS, f1, tally

import tpcli


def main(data: Path, out: Path) -> None:
    labels = json.loads((LABELS / "programmes.json").read_text())
    for title in ("scene-v2", "scene-v1"):
        total, records = Counter(), []
        for fold, names in FOLDS.items():
            for name in names:
                model = out / f"{fold}.safetensors" if title == "scene-v2" else title
                records.append(record := tpcli.segment(data / "programmes" / name, "scene", model=model))
                sure, maybe = ([f / record.video.rate for f in labels[name][key]] for key in ("scene_starts", "maybe"))
                total += (counts := tally([b.time for b in record.levels["scene"].boundaries], sure, maybe))
                print(f"{title} {name}: F1 {f1(counts):.1f}", dict(counts))
        print(f"{title} pooled: F1 {f1(total):.1f}", dict(total))
        (out / f"{title}.jsonl").write_text("".join(record.to_json() for record in records))


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:]))
