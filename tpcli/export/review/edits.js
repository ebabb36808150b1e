// The changes that a person can make. Each returns new `Cuts`, in which the levels still nest.

/** What cannot be done, and why, in a line for the user. */
class Refusal extends Error {}

function decide(entry, action) {
  entry.action = action;
  entry.placed ||= action === "set";
  delete entry.held;
}

/** A level, and the other that is the same boundary: a cut is a shot and an event at once. */
function twins(mark, level) {
  return ["shot", "event"].includes(level) && mark.shot && mark.event?.follows ? ["shot", "event"] : [level];
}

/** A chapter at a cut has that cut's kind and span. Any other is a change at one frame. */
function chapterTransition(cuts, frame) {
  const mark = cuts.markAt(frame);
  const { kind, span } = cuts.isOn(mark, "shot") ? mark.shot : { kind: "change", span: [frame, frame] };
  return { kind, span };
}

function addBoundary(cuts, frame, level) {
  const mark = structuredClone(cuts.markAt(frame));
  const source = level === "scene" && mark.shot ? mark.shot : { kind: "cut", span: [frame, frame] };
  const [kind, span] = [level === "event" ? "change" : source.kind, source.span];
  if (mark[level]?.follows) mark[level] = { score: 1, kind, span, under: mark[level] };
  for (const name of [level, ...cuts.finer(level)]) {
    if (name !== level && cuts.isOn(cuts.markAt(frame), name)) continue;
    mark[name] ??= { score: 1, kind, span, under: null, follows: name !== level };
    decide(mark[name], "set");
  }
  if (level === "chapter") Object.assign(mark.chapter, chapterTransition(cuts, frame));
  return cuts.withMarks(mark);
}

/** The coarser levels lose it too. Which frames are left out never changes by the way. */
function removeBoundary(cuts, frame, level) {
  const mark = structuredClone(cuts.markAt(frame));
  const losing = [...cuts.coarser(level), ...twins(mark, level)].filter(name => cuts.isOn(mark, name));
  const edge = losing.find(name => mark[name].edge);
  if (edge) throw new Refusal(`Not removed: it parts a left-out ${edge} from a kept one. Keep both or neither first.`);
  for (const name of cuts.related(level).filter(name => mark[name])) mark[name].taken = losing.includes(name);
  for (const name of losing) decide(mark[name], "removed");
  return cuts.withMarks(mark);
}

/** Bring back a boundary with all that its removal took, or accept one that stands. */
function confirmBoundary(cuts, frame, level) {
  const mark = structuredClone(cuts.markAt(frame));
  let names = twins(mark, level);
  if (cuts.isOn(mark, level)) names = names.filter(name => cuts.isOn(mark, name));
  else if (mark[level].taken) names = cuts.related(level).filter(name => mark[name]?.taken);
  const needed = cuts.finer(level).filter(name => mark[name]?.action === "removed");
  for (const name of [...names, ...needed]) {
    decide(mark[name], mark[name].placed ? "set" : "confirmed");
    mark[name].taken = false;
  }
  return cuts.withMarks(mark);
}

function canMove(cuts, frame, to, tab) {
  return frame > 0 && to < film.frames && !cuts.related(tab).some(level => cuts.isOn(cuts.markAt(to), level));
}

/** The levels that nest move together. Only the frame where the boundary first stood counts as removed. */
function moveBoundary(cuts, frame, to, tab) {
  const old = cuts.markAt(frame);
  const [source, target] = structuredClone([old, cuts.markAt(to)]);
  const levels = cuts.related(tab);
  const coarsest = cuts.isOn(old, "shot") ? levels[0] : levels.find(level => cuts.isOn(old, level));
  for (const level of [coarsest, ...cuts.finer(coarsest)].filter(level => old[level])) {
    const [entry, on] = [source[level], cuts.isOn(old, level)];
    const { kind, span } = level === coarsest ? cuts.boundary(old, level) : entry;
    source[level] = "under" in entry ? entry.under : vacated(entry, on);
    entry.follows &&= level !== coarsest;
    target[level] = Object.assign(entry, { kind, span: centred(span, to), under: target[level] });
    if (on) decide(entry, "set");
  }
  if (tab === "chapter") Object.assign(target.chapter, chapterTransition(cuts, to));
  return cuts.withMarks(source, target);
}

function vacated({ score, kind, span, scored, follows, action }, on) {
  return on || action === "removed" ? { score, kind, span, scored, follows, action: "removed", taken: on } : null;
}

/** A transition keeps its middle on the boundary, and stays inside the video. */
function centred([first, end], frame) {
  const length = Math.min(end - first, 2 * frame + 1, 2 * (film.frames - frame));
  const start = frame - Math.floor(length / 2);
  return [start, start + length];
}

function toggleDropped(cuts, frame, level) {
  const { start, end } = cuts.segmentAt(frame, level);
  const marks = [start, end].filter(edge => edge < film.frames).map(edge => structuredClone(cuts.markAt(edge)));
  for (const mark of marks) mark[level].edge = !mark[level].edge;
  return cuts.withMarks(...marks);
}

function setTitle(cuts, frame, level, title) {
  const mark = structuredClone(cuts.segmentAt(frame, level).mark);
  mark[level].title = title;
  return cuts.withMarks(mark);
}

function setThreshold(cuts, level, threshold) {
  return cuts.with({ thresholds: { ...cuts.thresholds, [level]: threshold } });
}
