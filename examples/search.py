"""Find a moment in a folder of videos, by a phrase in their subtitles or by a picture.

tpcli segment films --out index --format embeddings
python examples/search.py index "how to sharpen a knife"
python examples/search.py index photo.jpg
"""

import sys
from pathlib import Path

import cv2
import numpy as np

import tpcli


def search(index: Path, query: str, count: int = 5) -> list[tuple[float, str, tpcli.Segment]]:
    picture = cv2.imread(query) if Path(query).suffix.lower() in (".jpg", ".jpeg", ".png", ".webp") else None
    wanted = tpcli.embed(query if picture is None else cv2.cvtColor(picture, cv2.COLOR_BGR2RGB))
    suffix, found = "word-embeddings.npy" if picture is None else "embeddings.npy", []
    for path in sorted(index.rglob("*.tpcli.json")):
        record = tpcli.read_record(path)
        for level in record.asked_levels:
            vectors = path.with_name(f"{path.name.removesuffix('.tpcli.json')}.{level}.{suffix}")
            if vectors.exists():  # a video with no subtitles has none of its words
                for (segment, _), likeness in zip(record.openings(level), np.load(vectors) @ wanted, strict=True):
                    if picture is not None or segment.text:
                        found.append((float(likeness), record.video.location, segment))
    return sorted(found, key=lambda hit: -hit[0])[:count]


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    if not (hits := search(Path(sys.argv[1]), sys.argv[2])):
        sys.exit(f"{sys.argv[1]}: it has no embeddings of that kind; a phrase needs videos with subtitles")
    for likeness, video, segment in hits:
        print(f"{likeness:.2f}  {video}  {segment.start:.1f} to {segment.end:.1f} s  {(segment.text or '')[:60]}")
