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
  const measures = measuresOf(cuts.record.content);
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
      ...contentOf(cuts.record.content, measures, start, end, boundaries[index - 1], boundaries[index]),
      title: title || null,
      text: textOf(cuts.record.transcript, start, end),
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
function contentOf(content, measures, first, last, opening, closing) {
  if (!content) return { blank: null, static: null, ...meansOf(null) };
  let start = Math.max(first, opening?.span[1] ?? 0, content.fade_in);
  let end = Math.min(last, closing?.span[0] ?? last, film.frames - content.fade_out);
  if (start >= end) [start, end] = [first, last];
  const overlaps = runs => runs.filter(run => run[0] < end && run[1] > start)
    .map(run => Math.min(end, run[1]) - Math.max(start, run[0]));
  const most = data.most * (end - start);
  return {
    blank: overlaps(content.blank).reduce((sum, frames) => sum + frames, 0) >= most,
    static: overlaps(content.static).some(frames => frames >= most),
    ...meansOf(measures, start, end),
  };
}

function measuresOf(content) {
  if (!content?.measures) return null;
  const { first_frame, brightness, motion, sharpness } = content.measures;
  return { first: first_frame, brightness: atob(brightness), motion: atob(motion), sharpness: atob(sharpness) };
}

/** As `Measures.means`. */
function meansOf(measures, first, last) {
  const start = measures && Math.max(first - measures.first, 0);
  const end = measures && Math.min(last - measures.first, measures.brightness.length);
  if (!measures || start >= end) return { brightness: null, motion: null, sharpness: null };
  const mean = (bytes, from) => {
    let sum = 0;
    for (let frame = from; frame < end; frame++) sum += bytes.charCodeAt(frame) ** 2;
    return Math.floor(sum * 10000 / (255 ** 2 * Math.max(end - from, 1)) + 0.5) / 10000;
  };
  const { brightness, motion, sharpness } = measures;
  return { brightness: mean(brightness, start), motion: mean(motion, start + 1), sharpness: mean(sharpness, start) };
}

/** As `Transcript.divided`. */
function textOf(transcript, first, last) {
  if (!transcript) return null;
  const holds = time => time >= film.times[first] && (last === film.frames || time < film.times[last]);
  return transcript.captions.filter(([start, end]) => holds((start + end) / 2)).map(([, , text]) => text).join(" ");
}
