"""A table of the segments with a thumbnail of each, to print from a browser: one file, with no script."""

from base64 import b64encode
from html import escape

from tpcli.core.record import Record
from tpcli.export.csv import list_rows
from tpcli.export.stills import jpegs, still_frames
from tpcli.export.text import one_line

WIDTH, QUALITY = 240, 80
HEADINGS = ("#", "Picture", "In", "Out", "Frames", "Seconds", "Opens with", "Title")
STYLE = """
body { font: 10pt system-ui, sans-serif; margin: 1.5em; color: #000; background: #fff }
h1 { font-size: 14pt; margin: 0 }
table { border-collapse: collapse; width: 100%; font-variant-numeric: tabular-nums }
th, td { border-bottom: 1px solid #bbb; padding: 3px 8px; text-align: left }
td:last-child { overflow-wrap: anywhere }
tr { break-inside: avoid }
img { display: block; max-width: 40mm; max-height: 28mm }
@page { margin: 14mm }
@media print { body { margin: 0 } }
"""


def write_shot_list(record: Record, level: str) -> str:
    video, rows = record.video, []
    thumbnails = jpegs(video, still_frames(record, level), WIDTH, QUALITY)
    for row, (_, thumbnail) in zip(list_rows(record, level), thumbnails, strict=True):
        picture = f'<img alt="" src="data:image/jpeg;base64,{b64encode(thumbnail).decode()}">'
        seconds = f"{float(row['end']) - float(row['start']):.2f}"
        blend = f", {row['transition_frames']} frames" if row["transition_frames"] not in ("", "0") else ""
        texts = (row["start_timecode"], row["end_timecode"], row["frames"], seconds, row["transition"] + blend)
        rows.append(_row("td", row["number"], picture, *map(_text, texts), _text(row["title"])))
    name = _text(video.path.name)
    summary = f"{level.title()}s: {len(rows):,}, at {float(video.rate):.5g} fps. Out is the frame after the last."
    lines = [
        '<!DOCTYPE html>\n<html lang="en">\n<meta charset="utf-8">',
        f"<title>{name}</title>\n<style>{STYLE}</style>",
        f"<h1>{name}</h1>\n<p>{summary}</p>",
        f"<table>\n<thead>{_row('th', *HEADINGS)}</thead>\n<tbody>",
        *rows,
        "</tbody>\n</table>\n</html>\n",
    ]
    return "\n".join(lines)


def _row(tag: str, *cells: str) -> str:
    return "<tr>" + "".join(f"<{tag}>{cell}</{tag}>" for cell in cells) + "</tr>"


def _text(text: str) -> str:
    return escape(one_line(text))
