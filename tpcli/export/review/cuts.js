// The boundaries under review, and the rules that say which of them stand. An edit makes a new `Cuts`.
//
// A mark is one frame, with an entry for each level that has a boundary, a candidate or a correction there.
// The mark at frame 0 opens the first segment of every level. An entry has `score`, `kind` and `span`, and may have:
//   action   a person's correction: "set", "removed" or "confirmed"
//   title    of the segment that it opens
//   edge     left-out frames start or end here
//   found    it was one of the record's boundaries
//   scored   the record listed it, so it is saved as a candidate when it does not stand
//   held     true or false, where the record went against its own threshold
//   follows  it is there only for a coarser level's sake, as an event is at a cut
//   placed   a person put it here
//   taken    the mark's last removal took it, and Restore brings it back
//   under    what a move or an addition covered, which returns when the entry moves on

const COARSE_TO_FINE = ["scene", "shot", "event"]; // each level's boundaries are among the next one's
const LEVELS = ["chapter", ...COARSE_TO_FINE]; // chapters need not nest with the others
const SAME_CUT = 2; // frames within which two transitions are one
const NEAR_CUT = 1; // seconds within which a new scene or chapter starts at a cut, and not inside the shot

class Cuts {
  #segments = {};
  #pinned = {};

  /**
   * The state has the `record` that was opened, its `marks`, each level's `thresholds`, the levels `edited`, the level
   * `chosen` in the menu beside Save, if any, and the `draft` that keeps the work on this record.
   */
  constructor(state) {
    Object.assign(this, state, { state });
    this.levels = LEVELS.filter(level => level in this.record.levels);
  }

  with(changes) {
    return new Cuts({ ...this.state, ...changes });
  }

  /** These marks take the place of any at their frames. */
  withMarks(...changed) {
    const others = this.marks.filter(mark => !changed.some(({ frame }) => frame === mark.frame));
    return this.with({ marks: [...others, ...changed].sort((a, b) => a.frame - b.frame) });
  }

  /** A mark with no entries, if there is none at the frame. */
  markAt(frame) {
    const mark = this.marks[indexAt(this.marks, frame)];
    return mark.frame === frame ? mark : { frame };
  }

  /** The level and those that nest with it, which are all that an edit in its tab may change. */
  related(level) {
    return this.levels.filter(name => (name === "chapter") === (level === "chapter"));
  }

  coarser(level) {
    const levels = this.related(level);
    return levels.slice(0, levels.indexOf(level));
  }

  finer(level) {
    const levels = this.related(level);
    return levels.slice(levels.indexOf(level) + 1);
  }

  isOn(mark, level) {
    const entry = mark[level];
    if (!entry) return false;
    return mark.frame === 0 || entry.edge || this.isWanted(mark, level) || Boolean(this.neededBy(mark, level));
  }

  /** Whether a boundary stands on its own account. The threshold decides only where no person has. */
  isWanted(mark, level) {
    const { held, action, follows, found, score } = mark[level];
    if (this.isHeld(mark, level)) return held;
    if (action) return action !== "removed";
    if (this.hasTypedTitle(mark, level)) return true;
    if (follows || score < this.thresholds[level] || this.removedIn(mark, level)) return false;
    return found || !this.isBesideCorrection(mark, level);
  }

  /** A title that tpcli made is no person's decision. */
  hasTypedTitle(mark, level) {
    const { title } = mark[level];
    return Boolean(title) && !this.record.levels[level].made_titles?.includes(title);
  }

  /**
   * What a count or a length decided stays until the slider moves against it. A record from before `content` lists
   * no corrections, so a boundary under its threshold is one that a person restored, and stays for good.
   */
  isHeld(mark, level) {
    const { held } = mark[level];
    const moved = this.thresholds[level] - this.record.levels[level].threshold;
    if (held === undefined) return false;
    return held ? moved <= 0 || !this.record.content : moved >= 0;
  }

  /** Whether a candidate is the same cut as one that a person set or confirmed. */
  isBesideCorrection(mark, level) {
    if (level === "scene") return false;
    this.#pinned[level] ??= this.marks.filter(other => ["set", "confirmed"].includes(other[level]?.action));
    const place = indexAt(this.#pinned[level], mark.frame);
    const [first, last] = mark[level].span;
    const near = this.#pinned[level].slice(place, place + 2).map(other => other[level].span);
    return near.some(([start, end]) => first <= end + SAME_CUT && start <= last + SAME_CUT);
  }

  /** The coarser level that has a boundary here, if any. */
  neededBy(mark, level) {
    return this.coarser(level).findLast(name => this.isOn(mark, name));
  }

  /** The finer level in which a person removed this boundary, if any. */
  removedIn(mark, level) {
    return this.finer(level).find(name => mark[name]?.action === "removed");
  }

  /** An event has the kind and span of its shot boundary, and with none is a change at one frame. */
  boundary(mark, level) {
    const { frame } = mark;
    let { kind, span } = mark[level];
    if (level === "event" && mark.shot) {
      const atCut = this.isOn(mark, "shot");
      if (atCut && !mark.shot.found) ({ kind, span } = mark.shot);
      if (!atCut && mark.event.follows && this.isOn(mark, level)) [kind, span] = ["change", [frame, frame]];
    }
    return { frame, time: film.times[frame], score: mark[level].score, kind, span };
  }

  /** Those that are kept are numbered as the clips are. */
  segments(level) {
    if (this.#segments[level]) return this.#segments[level];
    const marks = this.marks.filter(mark => this.isOn(mark, level));
    let [dropped, kept] = [false, 0];
    this.#segments[level] = marks.map((mark, index) => {
      if (mark[level].edge) dropped = !dropped;
      const end = marks[index + 1]?.frame ?? film.frames;
      return { mark, start: mark.frame, end, dropped, number: dropped ? null : ++kept, title: mark[level].title };
    });
    return this.#segments[level];
  }

  segmentAt(frame, level) {
    const segments = this.segments(level);
    return segments[lastIndex(segments.length, index => segments[index].start <= frame)];
  }

  /** Where a boundary asked for at a frame belongs: a scene or chapter starts at a cut, if one is near. */
  snapped(frame, level) {
    if (!["scene", "chapter"].includes(level) || !this.levels.includes("shot")) return frame;
    const distance = cut => {
      const [first, end] = this.markAt(cut).shot.span;
      return Math.max(0, film.times[first] - film.times[frame], film.times[frame] - film.times[end]);
    };
    const { start, end } = this.segmentAt(frame, "shot");
    const near = [start, end].filter(cut => cut > 0 && cut < film.frames && distance(cut) <= NEAR_CUT);
    return near.sort((a, b) => distance(a) - distance(b))[0] ?? frame;
  }
}

/** The place of the last mark at or before a frame. */
function indexAt(marks, frame) {
  return lastIndex(marks.length, index => marks[index].frame <= frame);
}
