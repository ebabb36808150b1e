// The video, where the browser can play it. The playhead works without it too.

const LENGTH_SLACK = 0.15; // seconds by which containers and browsers differ about one video's length
const AUDIO_ONLY = Boolean(data.record.video.audio_only);

class Player {
  constructor(video, onFrame, onReady) {
    Object.assign(this, { video, onFrame, onReady, frame: 0, end: null, ready: false, origin: 0, faults: [] });
    video.onerror = () => this.tryNext();
    video.onloadedmetadata = () => {
      if (AUDIO_ONLY) this.start(0);
      else if (!video.videoWidth) this.tryNext(); // the browser can play its audio, but not its picture
    };
    video.onended = () => this.end && this.go(this.end - 1);
  }

  /** Play the first source that works and is as long as the video. Each has a `url` and a `name`. */
  open(sources) {
    Object.assign(this, { sources, faults: [] });
    this.tryNext();
  }

  tryNext() {
    [this.source, ...this.sources] = this.sources;
    this.ready = false;
    this.end = null;
    this.stopWaiting();
    if (!this.source) return this.onReady();
    this.video.src = this.source.url;
    if (!AUDIO_ONLY) this.onNextFrame(time => this.start(time));
  }

  /** Call back with the time of the next frame that is shown. Audio has no frames, so a timer stands in. */
  onNextFrame(callback) {
    if (AUDIO_ONLY) this.waiting = setTimeout(() => callback(this.video.currentTime), 1000 / film.rate);
    else this.waiting = this.video.requestVideoFrameCallback((_, shown) => callback(shown.mediaTime));
  }

  stopWaiting() {
    if (AUDIO_ONLY) clearTimeout(this.waiting);
    else this.video.cancelVideoFrameCallback(this.waiting);
  }

  start(origin) {
    this.origin = origin; // browsers differ in whether they keep the file's own start time
    if (!this.fits()) {
      const [found, wanted] = [this.video.duration, film.duration].map(seconds => `${seconds.toFixed(2)} s`);
      this.faults.push(`${this.source.name} is not this video: it lasts ${found}, not ${wanted}.`);
      return this.tryNext();
    }
    this.ready = true;
    this.go(this.frame);
    this.onReady();
  }

  /** A browser gives the length of the whole file, whose audio may outlast its picture. A live recording has none. */
  fits() {
    const { duration } = this.video;
    const slack = LENGTH_SLACK + film.duration - film.times[film.frames - 1];
    const matches = length => [film.duration, data.fileLength].some(known => Math.abs(length - known) <= slack);
    return duration === Infinity || matches(duration) || matches(duration - this.origin);
  }

  timeOf(frame) {
    return this.origin + film.middleOf(frame);
  }

  go(frame) {
    this.frame = clamp(frame, 0, film.frames - 1);
    this.end = null;
    if (this.ready) {
      this.stopWaiting();
      this.video.pause();
      this.video.currentTime = this.timeOf(this.frame);
    }
    this.onFrame();
  }

  play(start, end) {
    this.go(start);
    this.end = end;
    this.onFrame();
    const follow = time => {
      const frame = film.frameAt(time - this.origin + 0.001);
      if (!this.video.seeking) {
        if (frame >= end - 1) return this.go(end - 1);
        this.frame = Math.max(start, frame);
        this.onFrame();
      }
      this.onNextFrame(follow);
    };
    this.onNextFrame(follow);
    this.video.play().catch(() => {}); // it is only refused when paused again at once
  }
}
