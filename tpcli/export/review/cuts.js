// The boundaries under review. A mark is one frame, with an entry for each level that has a boundary there, so
// that the levels move together and stay nested. The mark at frame 0 opens the first segment of every level.

const MOST_UNDOS = 100;

class Cuts {
  constructor(record) {
    this.record = record;
    this.levels = Object.keys(record.levels);
    this.thresholds = {};
    this.marks = [];
    this.history = [];
    for (const [level, { threshold, boundaries, dropped = [] }] of Object.entries(record.levels)) {
      const leftOut = new Set(dropped);
      this.thresholds[level] = threshold;
      for (const { frame, score, kind, span } of [{ frame: 0, score: 1, kind: "start", span: [0, 0] }, ...boundaries]) {
        // `choice` is true or false once a person has decided, and until then the threshold decides.
        // A boundary under the record's own threshold was restored in an earlier review.
        const choice = score < threshold ? true : null;
        this.markAt(frame, kind, span)[level] = { score, choice, dropped: leftOut.has(frame) };
      }
    }
    for (const mark of this.marks) if (mark.shot && mark.event) mark.event.choice = null;
  }

  indexAt(frame, marks = this.marks) {
    return lastIndex(marks.length, index => marks[index].frame <= frame);
  }

  find(frame) {
    const mark = this.marks[this.indexAt(frame)];
    return mark?.frame === frame ? mark : undefined;
  }

  markAt(frame, kind, span) {
    if (!this.find(frame)) this.marks.splice(this.indexAt(frame) + 1, 0, { frame, kind, span });
    return this.find(frame);
  }

  of(level) {
    return this.marks.filter(mark => mark[level]);
  }

  /** A scene boundary needs its shot boundary, and an event boundary at a cut follows the cut. */
  isOn(mark, level) {
    const entry = mark[level];
    if (!entry || mark.frame === 0) return Boolean(entry);
    if (level === "event" && mark.shot) return this.isOn(mark, "shot") || entry.choice === true;
    if (level === "scene" && mark.shot && !this.isOn(mark, "shot")) return false;
    return entry.choice ?? entry.score >= this.thresholds[level];
  }

  /** Where boundaries are off, stretches join. The whole is dropped only if each of them was. */
  segments(level) {
    const segments = [];
    for (const mark of this.of(level)) {
      if (this.isOn(mark, level)) {
        if (segments.length) segments.at(-1).end = mark.frame;
        segments.push({ mark, start: mark.frame, end: film.frames, entries: [], dropped: true });
      }
      segments.at(-1).entries.push(mark[level]);
      segments.at(-1).dropped &&= mark[level].dropped;
    }
    return segments;
  }

  segmentAt(frame, level) {
    return this.segments(level).findLast(segment => segment.start <= frame);
  }

  add(frame, level) {
    const mark = this.markAt(frame, "change", [frame, frame]);
    const nested = { scene: ["scene", "shot", "event"], shot: ["shot", "event"], event: ["event"] }[level];
    for (const name of nested.filter(name => this.levels.includes(name))) {
      mark[name] ??= { score: 1, choice: null, dropped: this.segmentAt(frame, name).dropped };
      if (name === level || name === "shot" || !mark.shot) mark[name].choice = true;
    }
    if (level !== "event" && mark.kind === "change") mark.kind = "cut";
  }

  remove(mark, level) {
    mark[level].choice = false;
    if (level === "event" && mark.shot) mark.shot.choice = false;
  }

  canMove(mark, step) {
    const frame = mark.frame + step;
    const other = this.find(frame);
    return mark.frame > 0 && frame < film.frames && !(other && this.levels.some(level => this.isOn(other, level)));
  }

  /** Move by one frame, in place of any removed boundary there. A transition keeps its middle on the boundary. */
  move(mark, step, level) {
    const other = this.find(mark.frame + step);
    this.marks = this.marks.filter(each => each !== other);
    mark.frame += step;
    const blend = Math.min(mark.span[1] - mark.span[0], 2 * mark.frame + 1, 2 * (film.frames - mark.frame));
    const start = mark.frame - Math.floor(blend / 2);
    mark.span = [start, start + blend];
    this.add(mark.frame, level === "event" && mark.shot && this.isOn(mark, "shot") ? "shot" : level);
  }

  toggleDropped(segment) {
    for (const entry of segment.entries) entry.dropped = !segment.dropped;
  }

  remember(selected, level) {
    this.history.push(JSON.stringify({ marks: this.marks, thresholds: this.thresholds, selected, level }));
    if (this.history.length > MOST_UNDOS) this.history.shift();
  }

  undo() {
    const { marks, thresholds, ...view } = JSON.parse(this.history.pop());
    Object.assign(this, { marks, thresholds });
    return view;
  }

  toRecord(asked) {
    const levels = this.levels.map(level => {
      const segments = this.segments(level);
      const boundaries = segments.slice(1).map(({ mark }) => {
        const onlyEvent = level === "event" && mark.shot && !this.isOn(mark, "shot");
        const { frame, kind, span } = onlyEvent ? { ...mark, kind: "change", span: [mark.frame, mark.frame] } : mark;
        return { frame, time: film.times[frame], score: mark[level].score, kind, span };
      });
      const changed = {
        threshold: this.thresholds[level],
        boundaries,
        dropped: segments.filter(segment => segment.dropped).map(segment => segment.start),
        segments: segments.map(({ start, end }) => (
          { start_frame: start, end_frame: end, start: film.times[start], end: film.times[end] }
        )),
      };
      return [level, { ...this.record.levels[level], ...changed }];
    });
    return { ...this.record, asked, levels: Object.fromEntries(levels) };
  }
}
