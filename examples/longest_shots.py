"""Use tpcli from Python: print a video's three longest shots, then save its CSV and EDL in the current folder.

python examples/longest_shots.py movie.mp4
"""

import sys

import tpcli

record = tpcli.segment(sys.argv[1], level="shot")
for shot in sorted(record.segments("shot"), key=lambda shot: shot.start - shot.end)[:3]:
    print(f"frames {shot.start_frame} to {shot.end_frame}: {shot.end - shot.start:.1f} s")
tpcli.save(record, ".", ["csv", "edl"])
