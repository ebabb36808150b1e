// A row for each level along the film. A boundary is as tall as its score.

const [ROW, AXIS, LABELS] = [30, 18, 52]; // pixels
const COLOURS = ["panel", "line", "out", "text", "faint", "chosen", "found", "corrected", "removed", "candidate"];

/** A row's boundaries. A correction is drawn at full height, whatever its score. */
function ticksOf(cuts, level) {
  return cuts.marks.slice(1).filter(mark => isListed(cuts, mark, level, true)).map(mark => {
    const { score, span, action } = mark[level];
    const [state, listed] = [stateOf(cuts, mark, level), isListed(cuts, mark, level, false)];
    return { frame: mark.frame, span, height: action ? 1 : score, state, listed };
  });
}

class Timeline {
  constructor(canvas, onPick) {
    Object.assign(this, { canvas, from: 0, shown: film.duration, rows: [] });
    canvas.addEventListener("wheel", event => {
      event.preventDefault();
      this.from += event.deltaX * this.secondsPerPixel;
      this.zoom(Math.exp(event.deltaY / 300), this.timeAt(event.offsetX));
    }, { passive: false });
    canvas.onpointerdown = ({ offsetX, pointerId }) => {
      this.drag = { x: offsetX, from: this.from, moved: false };
      canvas.setPointerCapture(pointerId);
    };
    canvas.onpointermove = ({ offsetX }) => {
      if (!this.drag || !(this.drag.moved ||= Math.abs(offsetX - this.drag.x) > 4)) return;
      this.from = this.drag.from - (offsetX - this.drag.x) * this.secondsPerPixel;
      this.draw();
    };
    canvas.onpointerup = ({ offsetX, offsetY }) => {
      if (this.drag && !this.drag.moved) onPick(...this.pick(offsetX, this.rows[Math.floor(offsetY / ROW)]?.name));
      this.drag = null;
    };
    new ResizeObserver(() => this.draw()).observe(canvas);
  }

  get secondsPerPixel() {
    return this.shown / (this.canvas.clientWidth - LABELS);
  }

  timeAt(x) {
    return this.from + (x - LABELS) * this.secondsPerPixel;
  }

  /** The row's level, and the frame under the pointer, or that of a boundary or a cut within a few pixels. */
  pick(x, level = this.level) {
    const time = this.timeAt(x);
    const distance = frame => Math.abs(film.times[frame] - time) / this.secondsPerPixel;
    const nearest = frames => frames.filter(frame => distance(frame) < 5).sort((a, b) => distance(a) - distance(b))[0];
    const frame = film.frameAt(time);
    const listed = this.rows.find(row => row.name === level).ticks.filter(tick => tick.listed);
    return [nearest(listed.map(tick => tick.frame)) ?? nearest([this.cuts.snapped(frame, level)]) ?? frame, level];
  }

  zoom(factor, around = film.times[this.playhead]) {
    const shown = clamp(this.shown * factor, Math.min(1, film.duration), film.duration);
    this.from = around - ((around - this.from) * shown) / this.shown;
    this.shown = shown;
    this.draw();
  }

  show(cuts, level, selected) {
    if (cuts !== this.cuts) this.rows = cuts.levels.map(name => ({ name, ticks: ticksOf(cuts, name) }));
    Object.assign(this, { cuts, level, selected });
    this.canvas.style.height = `${this.rows.length * ROW + AXIS}px`;
  }

  follow(playhead) {
    const time = film.times[(this.playhead = playhead)];
    if (time < this.from || time > this.from + this.shown) this.from = time - this.shown / 2;
    this.draw();
  }

  draw() {
    const { canvas } = this;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    this.from = clamp(this.from, 0, film.duration - this.shown);
    const style = getComputedStyle(canvas);
    const colours = Object.fromEntries(COLOURS.map(name => [name, style.getPropertyValue(`--${name}`)]));
    const { panel, line, out, text, faint, chosen } = colours;
    const pen = canvas.getContext("2d");
    const scale = 1 / this.secondsPerPixel;
    const place = frame => Math.round(LABELS + (film.times[frame] - this.from) * scale);
    const box = (colour, x, y, across, down) => {
      if (x + across < 0 || x > width) return;
      pen.fillStyle = colour;
      pen.fillRect(x, y, across, down);
    };
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "11px system-ui, sans-serif";

    this.rows.forEach(({ name, ticks }, row) => {
      const [floor, tall] = [(row + 1) * ROW - 2, ROW - 6];
      const thick = (this.shown / film.duration) * ticks.length < width / 8 ? 2 : 1;
      pen.globalAlpha = name === this.level ? 1 : 0.5;
      box(line, LABELS, floor - tall, width, tall);
      for (const { start, end, dropped } of this.cuts.segments(name)) {
        if (dropped) box(out, place(start), floor - tall, place(end) - place(start), tall);
      }
      for (const { frame, span, height, state } of ticks) {
        const down = Math.max(3, height * tall);
        box(colours[state], place(frame), floor - down, thick, down);
        if (span[1] > span[0]) box(colours[state], place(span[0]), floor - 3, place(span[1]) - place(span[0]), 3);
      }
      box(faint, LABELS, Math.round(floor - this.cuts.thresholds[name] * tall), width, 1);
      if (name === this.level) box(chosen, place(this.selected) - 1, floor - tall - 2, 3, tall + 4);
    });
    pen.globalAlpha = 1;
    box(text, place(this.playhead), 0, 1, height - AXIS);
    box(panel, 0, 0, LABELS - 1, height);
    this.rows.forEach(({ name }, row) => {
      pen.fillStyle = name === this.level ? text : faint;
      pen.fillText(`${name}s`, 6, row * ROW + 20, LABELS - 9);
    });
    for (let x = LABELS; x < width - 80; x += 150) {
      box(faint, x, height - AXIS, 1, 5);
      pen.fillText(film.timecode(film.frameAt(this.timeAt(x))), x + 4, height - 4);
    }
  }
}
