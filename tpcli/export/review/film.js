// The page's data, and the video's clock. Frames count from 0; times are seconds since the first frame.

const element = id => document.getElementById(id);
const clamp = (value, low, high) => Math.max(low, Math.min(high, value));
const data = JSON.parse(element("data").textContent);

/** The index of the last item that passes a test which holds for a list's start only, or 0. */
function lastIndex(length, passes) {
  let [low, high] = [0, length - 1];
  while (low < high) {
    const middle = Math.ceil((low + high) / 2);
    if (passes(middle)) low = middle;
    else high = middle - 1;
  }
  return low;
}

class Film {
  constructor(video, steps, counter) {
    const [numerator, denominator] = video.rate.split("/");
    this.frames = video.frames;
    this.rate = numerator / denominator;
    this.variable = video.variable_rate;
    this.counter = counter;
    let microseconds = 0;
    this.times = [0, ...steps.map(step => (microseconds += step) / 1e6)];
    this.times[this.frames] = this.duration = video.duration;
  }

  frameAt(time) {
    return lastIndex(this.frames, frame => this.times[frame] <= time);
  }

  /** Where to send a player, so that no rounding shows a neighbour. */
  middleOf(frame) {
    return (this.times[frame] + this.times[frame + 1]) / 2;
  }

  /** The same label as the exports give. */
  timecode(frame) {
    const { base, dropFrame, start } = this.counter;
    const skipped = dropFrame ? base / 15 : 0;
    let count = start + (this.variable ? Math.round(this.times[frame] * this.rate) : frame);
    const tenMinutes = 600 * base - 9 * skipped;
    const minutes = Math.max(0, Math.floor(((count % tenMinutes) - skipped) / (60 * base - skipped)));
    count += skipped * (9 * Math.floor(count / tenMinutes) + minutes);
    const seconds = count / base;
    const two = value => String(Math.floor(value)).padStart(2, "0");
    const clock = [(seconds / 3600) % 24, (seconds / 60) % 60, seconds % 60].map(two).join(":");
    return clock + (dropFrame ? ";" : ":") + two(count % base);
  }
}

const film = new Film(data.record.video, data.steps, data.counter);
