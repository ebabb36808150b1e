// From a record to the boundaries under review.

const CORRECTIONS = ["set", "removed", "confirmed"];

function cutsOf(record) {
  const byFrame = new Map();
  const markAt = frame => byFrame.get(frame) ?? byFrame.set(frame, { frame }).get(frame);
  const thresholds = {};
  for (const [level, stored] of Object.entries(record.levels)) {
    thresholds[level] = stored.threshold;
    readLevel(level, stored, markAt);
  }
  const marks = [...byFrame.values()].sort((a, b) => a.frame - b.frame);
  const cuts = new Cuts({ record, marks, thresholds, edited: [], draft: new Draft() });
  for (const mark of marks.slice(1)) {
    nest(cuts, mark);
    hold(cuts, mark);
  }
  return cuts;
}

function readLevel(level, { boundaries, segments, candidates = [], corrections = [], dropped = [] }, markAt) {
  markAt(0)[level] = { score: 1, kind: "start", span: [0, 0], found: true };
  for (const { frame, score, kind, span } of [...candidates, ...boundaries]) {
    markAt(frame)[level] = { score, kind, span, scored: true, found: false };
  }
  const leftOut = new Set(dropped);
  let wasOut = false;
  for (const frame of [0, ...boundaries.map(boundary => boundary.frame)]) {
    Object.assign(markAt(frame)[level], { found: true, edge: leftOut.has(frame) !== wasOut });
    wasOut = leftOut.has(frame);
  }
  const kind = ["event", "chapter"].includes(level) ? "change" : "cut";
  for (const { frame, action, title } of corrections) {
    markAt(frame)[level] ??= { score: 0, kind, span: [frame, frame] };
    Object.assign(markAt(frame)[level], { action, title, placed: action === "set", taken: action === "removed" });
  }
  for (const { start_frame, title } of segments) if (title) markAt(start_frame)[level].title = title;
}

/** Whatever may come to stand in one level needs an entry in the finer ones. */
function nest(cuts, mark) {
  for (const level of cuts.levels.filter(level => mark[level] && !mark[level].found)) {
    const { score, kind, span } = mark[level];
    for (const name of cuts.finer(level)) mark[name] ??= { score, kind, span, follows: true };
  }
  const { shot, event } = mark;
  if (!shot || !event) return;
  if (!event.scored) Object.assign(event, { score: shot.score, kind: shot.kind, span: shot.span });
  event.follows = !event.scored || (shot.found && event.kind === shot.kind);
}

/** A length limit or an earlier review may have gone against the threshold. What the record says stays. */
function hold(cuts, mark) {
  for (const level of cuts.levels.filter(level => mark[level])) {
    const { found = false, follows } = mark[level];
    if (cuts.isWanted(mark, level) !== found && !(follows && found)) mark[level].held = found;
  }
}

/** A record of this page's video, for the first of these levels that it has. */
function adopted(record, ...levels) {
  const asked = [...levels, ...Object.keys(record.levels)].find(level => level in record.levels);
  return { ...record, video: data.record.video, asked };
}

/** The boundaries in a file's text, if it is a record of this video. */
function parseRecord(name, text, usualLevel) {
  const refuse = cause => {
    throw new Refusal(`${name}: ${cause}`);
  };
  try {
    const record = JSON.parse(text);
    const { video, format_version } = data.record;
    if (record.format_version > format_version) refuse("a newer tpcli wrote this record");
    if (record.video.fingerprint !== video.fingerprint || record.video.frames !== video.frames) {
      refuse(`it is the record of another video, ${record.video.path}`);
    }
    const levels = Object.entries(record.levels);
    if (!levels.length) refuse("it has no level");
    for (const [level, stored] of levels) if (!isSound(level, stored)) refuse(`its ${level} level is damaged`);
    const unspaced = text.startsWith(`{"format_version":1`); // 0.1.0's commands wrote a space there
    for (const [level, stored] of levels) if (unspaced && !("reviewed" in stored)) markFirstPage(level, stored);
    return cutsOf(adopted(record, record.asked, usualLevel));
  } catch (error) {
    if (error instanceof Refusal) throw error;
    refuse("not a tpcli record");
  }
}

/** As `read_record` takes a level that 0.1.0's page saved: a person restored what lies under its threshold. */
function markFirstPage(level, stored) {
  const own = stored.boundaries.filter(({ kind }) => level !== "event" || kind === "change");
  const restored = own.filter(({ score }) => score < stored.threshold);
  stored.corrections = restored.map(({ frame }) => ({ frame, action: "confirmed" }));
  stored.reviewed = true;
}

function isSound(level, { threshold, boundaries, segments, candidates = [], corrections = [], dropped = [] }) {
  const inside = ({ frame }) => Number.isInteger(frame) && frame > 0 && frame < film.frames;
  const whole = ({ score, span }) => Number.isFinite(score) && span.length === 2 && span.every(Number.isInteger);
  const starts = [0, ...boundaries.map(boundary => boundary.frame)];
  const known = new Set(starts);
  return [
    LEVELS.includes(level) && Number.isFinite(threshold),
    [...boundaries, ...candidates].every(boundary => inside(boundary) && whole(boundary)),
    corrections.every(correction => inside(correction) && CORRECTIONS.includes(correction.action)),
    starts.every((start, index) => index === 0 || start > starts[index - 1]),
    String(starts) === String(segments.map(segment => segment.start_frame)),
    dropped.every(frame => known.has(frame)),
  ].every(Boolean);
}
