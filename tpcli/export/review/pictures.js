// What is shown of a boundary: frames that the page holds, others drawn from the video, and the words spoken.

const MOST_GRABBED = 300;
const WORDS_SHOWN = 30; // on each side of a boundary
let spokenWords;

/** A word's time is estimated from its place in its caption. */
function timedWords([start, end, text]) {
  const timeOf = ({ 0: word, index }) => start + ((end - start) * (index + word.length / 2)) / text.length;
  return [...text.matchAll(/\S+/g)].map(match => ({ text: match[0], time: timeOf(match) }));
}

/** Two figures: the last words before a frame, and the first from there on. */
function wordsAround(frame) {
  spokenWords ??= (data.record.transcript?.captions ?? []).flatMap(timedWords);
  const next = spokenWords.findLastIndex(word => word.time < film.times[frame]) + 1;
  const before = spokenWords.slice(Math.max(0, next - WORDS_SHOWN), next);
  return Object.entries({ before, after: spokenWords.slice(next, next + WORDS_SHOWN) }).map(([side, words]) => {
    const figure = Object.assign(document.createElement("figure"), { className: `words ${side}` });
    const textContent = words.map(word => word.text).join(" ");
    figure.append(Object.assign(document.createElement("div"), { textContent, dir: "auto" }));
    return figure;
  });
}

class Pictures {
  constructor(held) {
    this.held = held;
    this.grabbed = new Map();
    this.wanted = [];
    this.player = null;
    this.video = Object.assign(document.createElement("video"), { muted: true, preload: "auto" });
    this.video.onloadeddata = () => this.grabNext();
    this.video.onseeked = () => this.keep();
  }

  follow(player) {
    this.player = player;
    this.seeking = undefined;
    this.grabbed.clear();
    this.video.src = player.source.url;
  }

  figure(frame) {
    const figure = document.createElement("figure");
    if (frame < 0 || frame >= film.frames) return figure;
    const picture = document.createElement(frame in this.held ? "img" : "canvas");
    figure.append(picture, Object.assign(document.createElement("figcaption"), { textContent: frame }));
    if (frame in this.held) {
      Object.assign(picture, { src: `data:image/jpeg;base64,${this.held[frame]}`, alt: "", decoding: "sync" });
    } else if (this.player) {
      this.wanted.push({ frame, picture });
      queueMicrotask(() => this.grabNext());
    }
    return figure;
  }

  /** Draw what is at hand, and seek to the next frame that is still on show. */
  grabNext() {
    this.wanted = this.wanted.filter(({ frame, picture }) => {
      const grabbed = this.grabbed.get(frame);
      if (grabbed) this.copy(grabbed, picture, grabbed.width, grabbed.height);
      return !grabbed && picture.isConnected;
    });
    if (this.seeking !== undefined || !this.wanted.length || !this.video.readyState) return;
    this.seeking = this.wanted[0].frame;
    this.video.currentTime = this.player.timeOf(this.seeking);
  }

  keep() {
    const { video } = this;
    const canvas = document.createElement("canvas");
    this.copy(video, canvas, 256, Math.ceil((256 * video.videoHeight) / video.videoWidth));
    if (this.grabbed.size >= MOST_GRABBED) this.grabbed.clear();
    this.grabbed.set(this.seeking, canvas);
    this.seeking = undefined;
    this.grabNext();
  }

  copy(source, canvas, width, height) {
    Object.assign(canvas, { width, height }).getContext("2d").drawImage(source, 0, 0, width, height);
  }
}
