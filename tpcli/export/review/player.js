// The video, where the browser can play it. The playhead works without it too.

class Player {
  constructor(video, sources, onFrame, onReady) {
    Object.assign(this, { video, onFrame, onReady, frame: 0, end: null, ready: false, origin: 0 });
    video.onerror = () => this.open();
    video.onloadedmetadata = () => video.videoWidth || this.open(); // it may be able to play the sound only
    video.onended = () => this.end && this.go(this.end - 1);
    this.open(sources);
  }

  /** Try each source in turn. */
  open(sources = this.sources) {
    [this.source, ...this.sources] = sources;
    this.ready = false;
    this.end = null;
    if (!this.source) return this.onReady();
    this.video.src = this.source;
    this.video.cancelVideoFrameCallback(this.waiting);
    this.waiting = this.video.requestVideoFrameCallback((_, first) => {
      this.origin = first.mediaTime; // browsers differ in whether they keep the file's own start time
      this.ready = true;
      this.go(this.frame);
      this.onReady();
    });
  }

  timeOf(frame) {
    return this.origin + film.middleOf(frame);
  }

  go(frame) {
    this.frame = clamp(frame, 0, film.frames - 1);
    this.end = null;
    if (this.ready) {
      this.video.cancelVideoFrameCallback(this.waiting);
      this.video.pause();
      this.video.currentTime = this.timeOf(this.frame);
    }
    this.onFrame();
  }

  play(start, end) {
    this.go(start);
    this.end = end;
    const follow = (_, shown) => {
      const frame = film.frameAt(shown.mediaTime - this.origin + 0.001);
      if (!this.video.seeking) {
        if (frame >= end - 1) return this.go(end - 1);
        this.frame = Math.max(start, frame);
        this.onFrame();
      }
      this.waiting = this.video.requestVideoFrameCallback(follow);
    };
    this.waiting = this.video.requestVideoFrameCallback(follow);
    this.video.play().catch(() => {}); // it is only refused when paused again at once
  }
}
