// A row for each level along the film. A boundary is as tall as its score.

const [ROW, AXIS, LABELS] = [36, 18, 52]; // pixels

class Timeline {
  constructor(canvas, cuts, onPick) {
    Object.assign(this, { canvas, cuts, from: 0, shown: film.duration, rows: [] });
    this.levels = ["scene", "shot", "event"].filter(level => cuts.levels.includes(level));
    canvas.style.height = `${this.levels.length * ROW + AXIS}px`;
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
      if (this.drag && !this.drag.moved) onPick(...this.pick(offsetX, this.levels[Math.floor(offsetY / ROW)]));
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

  /** The frame under the pointer, or a boundary's within a few pixels of it, and the row's level. */
  pick(x, level) {
    const time = this.timeAt(x);
    const distance = mark => Math.abs(film.times[mark.frame] - time) / this.secondsPerPixel;
    const [near] = this.cuts.of(level).filter(mark => distance(mark) < 5).sort((a, b) => distance(a) - distance(b));
    return [near ? near.frame : film.frameAt(time), level];
  }

  zoom(factor, around = film.times[this.playhead]) {
    const shown = clamp(this.shown * factor, Math.min(1, film.duration), film.duration);
    this.from = around - ((around - this.from) * shown) / this.shown;
    this.shown = shown;
    this.draw();
  }

  show(level, selected) {
    Object.assign(this, { level, selected });
    this.rows = this.levels.map(name => ({ name, marks: this.cuts.of(name), segments: this.cuts.segments(name) }));
    this.draw();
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
    const [panel, line, text, faint, cut, chosen, off] = ["panel", "line", "text", "faint", "cut", "chosen", "off"]
      .map(name => style.getPropertyValue(`--${name}`));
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

    this.rows.forEach(({ name, marks, segments }, row) => {
      const [floor, tall] = [(row + 1) * ROW - 2, ROW - 6];
      const thick = (this.shown / film.duration) * marks.length < width / 8 ? 2 : 1;
      pen.globalAlpha = name === this.level ? 1 : 0.5;
      for (const { start, end, dropped } of segments) {
        if (!dropped) box(line, place(start), floor - tall, place(end) - place(start), tall);
      }
      for (const mark of marks.slice(1)) {
        const [colour, down] = [this.cuts.isOn(mark, name) ? cut : off, Math.max(3, mark[name].score * tall)];
        box(colour, place(mark.frame), floor - down, thick, down);
        box(colour, place(mark.span[0]), floor - 3, place(mark.span[1]) - place(mark.span[0]), 3);
      }
      box(faint, LABELS, Math.round(floor - this.cuts.thresholds[name] * tall), width, 1);
      if (name === this.level) box(chosen, place(this.selected) - 1, floor - tall - 2, 3, tall + 4);
    });
    pen.globalAlpha = 1;
    box(text, place(this.playhead), 0, 1, height - AXIS);
    box(panel, 0, 0, LABELS - 1, height);
    this.rows.forEach(({ name }, row) => {
      pen.fillStyle = name === this.level ? text : faint;
      pen.fillText(`${name}s`, 6, row * ROW + 23);
    });
    for (let x = LABELS; x < width - 80; x += 150) {
      box(faint, x, height - AXIS, 1, 5);
      pen.fillText(film.timecode(film.frameAt(this.timeAt(x))), x + 4, height - 4);
    }
  }
}
