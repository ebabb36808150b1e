// What the page says of a boundary and its segment.

const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

/** Whether a boundary has a card. One that the record did not have, and nobody touched, has it only on request. */
function isListed(cuts, mark, level, withCandidates) {
  const entry = mark[level];
  if (!entry) return false;
  return Boolean(entry.found || entry.action || (withCandidates && !entry.follows) || cuts.isOn(mark, level));
}

/** The name of its colour. */
function stateOf(cuts, mark, level) {
  const { action } = mark[level];
  if (cuts.isOn(mark, level)) return action && action !== "removed" ? "corrected" : "found";
  return action === "removed" ? "removed" : "candidate";
}

/** Why a boundary stands or does not, unless it simply reaches the threshold. */
function reasonFor(cuts, mark, level) {
  const { action, edge, follows, score } = mark[level];
  const state = stateOf(cuts, mark, level);
  if (state === "corrected" || state === "removed") return action;
  if (state === "candidate") {
    if (cuts.removedIn(mark, level)) return `its ${cuts.removedIn(mark, level)} was removed`;
    if (follows) return level === "event" ? "no cut here now" : "no scene here now";
    if (score < cuts.thresholds[level]) return "under threshold";
    return cuts.isHeld(mark, level) ? "passed over" : "beside a correction";
  }
  const needer = cuts.neededBy(mark, level);
  if (mark.frame === 0 || (follows ? needer : score >= cuts.thresholds[level])) return "";
  if (needer) return `starts a ${needer}`;
  if (edge) return "edge of a left-out part";
  return cuts.hasTypedTitle(mark, level) ? "has a title" : "kept in the record";
}

function lengthOf({ start, end }) {
  const seconds = film.times[end] - film.times[start];
  if (seconds < 60) return `${seconds.toFixed(2)} s`;
  return `${Math.floor(Math.round(seconds) / 60)} min ${Math.round(seconds) % 60} s`;
}

function describe(cuts, mark, level) {
  const { kind, span, score } = cuts.boundary(mark, level);
  const segment = cuts.isOn(mark, level) ? cuts.segmentAt(mark.frame, level) : null;
  const words = (...parts) => parts.filter(Boolean).join(" · ");
  const reason = reasonFor(cuts, mark, level);
  const scoreText = mark.frame ? ` ${score.toFixed(2)}` : "";
  return {
    heading: words(segment?.number, film.timecode(mark.frame)),
    note: (reason || kind) + scoreText,
    title: mark[level].title ?? "",
    length: segment ? words(segment.dropped && "left out", lengthOf(segment)) : "",
    state: stateOf(cuts, mark, level) + (segment?.dropped ? " dropped" : ""),
    kind,
    span,
  };
}

/** Where a new boundary went, if not simply to the playhead's frame. */
function additionRemark(before, after, playhead, frame, level) {
  if (frame !== playhead) {
    const way = `${counted(Math.abs(frame - playhead), "frame")} ${frame < playhead ? "earlier" : "later"}`;
    return `The ${level} starts at the cut ${way}, at frame ${frame}.`;
  }
  const splitsShot = level === "scene" && !before.isOn(before.markAt(frame), "shot") && after.markAt(frame).shot;
  if (splitsShot) return `There is no cut within ${NEAR_CUT} s, so the shot was split at frame ${frame} too.`;
  return sideEffects(before, after, frame, level);
}

/** The other levels that a move took along. */
function moveRemark(after, frame, level) {
  const others = after.related(level).filter(name => name !== level && after.isOn(after.markAt(frame), name));
  if (!others.length) return "";
  const noun = others.length > 1 ? "boundaries" : "boundary";
  return `The ${others.join(" and ")} ${noun} here moved with it, to frame ${frame}.`;
}

/** What an edit at one mark did beyond the level in view. */
function sideEffects(before, after, frame, level) {
  const [old, mark] = [before.markAt(frame), after.markAt(frame)];
  const changed = after.levels.filter(name => before.isOn(old, name) !== after.isOn(mark, name));
  const others = changed.filter(name => name !== level).map(name => `${name}s`);
  const titles = changed.filter(name => old[name]?.title && !after.isOn(mark, name));
  return [
    ...(others.length ? [`The ${others.join(" and ")} changed too.`] : []),
    ...titles.map(name => `The title “${old[name].title}” went with its boundary.`),
  ].join(" ");
}
