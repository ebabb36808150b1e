// From the boundaries under review to a record, with the keys that tpcli writes.

/** `asked` is the level that `split` and `export` will take. */
function recordOf(cuts, asked) {
  const levels = Object.keys(cuts.record.levels).map(level => [level, storedLevel(cuts, level)]);
  const checksums = levels.map(([level, stored]) => [level, checksumOf(cuts.record, level, stored)]);
  return { ...cuts.record, asked, levels: Object.fromEntries(levels), checksums: Object.fromEntries(checksums) };
}

/** By this, tpcli notices an edit in a text editor. An unchanged level keeps its own, which may show an earlier one. */
function checksumOf(record, level, stored) {
  const facts = editableFacts(stored);
  const earlier = facts === editableFacts(record.levels[level]) ? record.checksums?.[level] : undefined;
  return earlier ?? crc32(facts);
}

function editableFacts({ boundaries, segments, dropped = [] }) {
  const titles = segments.filter(({ title }) => title).map(({ start_frame, title }) => [start_frame, title]);
  return JSON.stringify([boundaries.map(({ frame, kind, span }) => [frame, kind, span]), dropped, titles]);
}

function crc32(text) {
  let sum = ~0;
  for (const byte of new TextEncoder().encode(text)) {
    sum ^= byte;
    for (let bit = 0; bit < 8; bit++) sum = (sum >>> 1) ^ (sum & 1 ? 0xedb88320 : 0);
  }
  return ~sum >>> 0;
}

function storedLevel(cuts, level) {
  const segments = cuts.segments(level);
  const boundaries = segments.slice(1).map(({ mark }) => cuts.boundary(mark, level));
  const corrected = cuts.marks.filter(mark => mark[level]?.action);
  const stored = cuts.record.levels[level];
  return {
    ...stored,
    threshold: cuts.thresholds[level],
    boundaries,
    dropped: segments.filter(segment => segment.dropped).map(segment => segment.start),
    segments: segments.map(({ start, end, title }, index) => ({
      start_frame: start,
      end_frame: end,
      start: film.times[start],
      end: film.times[end],
      ...contentOf(cuts.record.content, start, end, boundaries[index - 1], boundaries[index]),
      title: title || null,
    })),
    candidates: cuts.marks.filter(mark => !cuts.isOn(mark, level)).flatMap(mark => candidateAt(cuts, mark, level)),
    corrections: corrected.map(mark => ({ frame: mark.frame, action: mark[level].action })),
    reviewed: isReviewed(cuts, level),
  };
}

const isReviewed = (cuts, level) => Boolean(cuts.record.levels[level].reviewed) || cuts.edited.includes(level);

/** A new shot boundary is a candidate for a scene, behind all that the model scored. */
function candidateAt(cuts, mark, level) {
  if (mark[level]?.scored && !mark[level].follows) return [cuts.boundary(mark, level)];
  const newShot = level === "scene" && cuts.isOn(mark, "shot") && !mark.shot.found;
  return newShot ? [{ ...cuts.boundary(mark, "shot"), score: 0 }] : [];
}

/** As `Record.segments` judges it: by the frames outside transitions and fades, if there are any. */
function contentOf(content, first, last, opening, closing) {
  if (!content) return { blank: null, static: null };
  let start = Math.max(first, opening?.span[1] ?? 0, content.fade_in);
  let end = Math.min(last, closing?.span[0] ?? last, film.frames - content.fade_out);
  if (start >= end) [start, end] = [first, last];
  const overlaps = runs => runs.filter(run => run[0] < end && run[1] > start)
    .map(run => Math.min(end, run[1]) - Math.max(start, run[0]));
  const most = data.most * (end - start);
  return {
    blank: overlaps(content.blank).reduce((sum, frames) => sum + frames, 0) >= most,
    static: overlaps(content.static).some(frames => frames >= most),
  };
}
