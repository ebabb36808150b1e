// What is under review, its history, and showing it.

const STRIP = [-3, -2, -1, 0, 1, 2]; // the frames shown around the selected boundary

let cuts = cutsOf(data.record);
const firstLevel = cuts.levels.find(level => location.hash === `#${level}`) ?? data.level;
const view = { level: firstLevel, asked: firstLevel, listed: [], current: 0 }; // `listed` are the marks with cards
const [past, future] = [[], []];

const pictures = new Pictures(data.pictures);
const timeline = new Timeline(element("timeline"), select);
const cards = new Cards(element("list"), pictures, mark => describe(cuts, mark, view.level), select);
const player = new Player(element("video"), followPlayhead, showSource);

const selected = () => view.listed[view.current];
const moment = () => ({ state: cuts.state, level: view.level, frame: selected().frame });

function say(text, isFault = false) {
  Object.assign(element("status"), { textContent: text, className: isFault ? "fault" : "" });
}

/** Go to a frame, and select the boundary at or before it. */
function select(frame, level = view.level) {
  if (!cuts.levels.includes(view.asked)) view.asked = cuts.levels[0];
  view.level = cuts.levels.includes(level) ? level : view.asked;
  view.listed = cuts.marks.filter(mark => isListed(cuts, mark, view.level, element("candidates").checked));
  view.current = indexAt(view.listed, frame);
  show();
  player.go(frame);
}

/** The selection follows the playhead, once that has left the boundary's strip and its transition. */
function followPlayhead() {
  const { frame, [view.level]: { span } } = selected();
  const [first, last] = [Math.min(frame + STRIP[0], span[0] - 1), Math.max(frame + STRIP.at(-1), span[1])];
  const current = indexAt(view.listed, player.frame);
  const inspecting = player.frame >= first && player.frame <= last && view.listed[current].frame !== player.frame;
  if (current !== view.current && !inspecting) {
    view.current = current;
    show();
  }
  if (!element("frame").dataset.typing) element("frame").value = player.frame;
  element("clock").textContent = film.timecode(player.frame);
  element("add").disabled = cuts.isOn(cuts.markAt(cuts.snapped(player.frame, view.level)), view.level);
  element("play").disabled = !player.ready;
  timeline.follow(player.frame);
}

/** Put other boundaries under review, as a step that can be undone. */
function replaceCuts(next, frame) {
  past.push(moment());
  future.length = 0;
  cuts = next;
  select(frame);
}

function edit(next, frame, remark = "") {
  replaceCuts(next.with({ edited: [...new Set([...next.edited, view.level])] }), frame);
  noteChange(remark);
}

/** Undo or redo. */
function travel(from, to) {
  const { state, level, frame } = from.pop();
  to.push(moment());
  cuts = new Cuts(state);
  select(frame, level);
  noteChange("");
}

function show() {
  showHeader();
  showBoundary(selected());
  showSegment(cuts.segmentAt(selected().frame, view.level));
  timeline.show(cuts, view.level, selected().frame);
  cards.show(view.listed, view.current);
}

function makeTabs(levels) {
  const tabs = levels.map(value => Object.assign(document.createElement("button"), { value }));
  for (const tab of tabs) tab.onclick = () => select(player.frame, tab.value);
  element("levels").replaceChildren(...tabs);
  element("asked").replaceChildren(...levels.map(level => new Option(`${level}s`, level)));
}

function showHeader() {
  const levels = Object.keys(cuts.record.levels);
  if (String(levels) !== String([...element("levels").children].map(tab => tab.value))) makeTabs(levels);
  for (const tab of element("levels").children) {
    const kept = cuts.segments(tab.value).filter(segment => !segment.dropped);
    tab.textContent = counted(kept.length, tab.value);
    tab.setAttribute("aria-pressed", tab.value === view.level);
  }
  element("asked").value = view.asked;
  element("reviewed").checked = element("reviewed").disabled = isReviewed(cuts, view.level);

  // The slider goes as low as the record has candidates.
  const scores = cuts.marks.map(mark => mark[view.level]).filter(entry => entry?.scored && !entry.follows);
  const lowest = scores.reduce((low, { score }) => Math.min(low, score), cuts.record.levels[view.level].threshold);
  element("threshold").min = Math.floor(lowest * 100 + 1e-6) / 100;
  element("threshold").value = cuts.thresholds[view.level];
  element("threshold-value").value = cuts.thresholds[view.level].toFixed(2);
  element("undo").disabled = !past.length;
  element("redo").disabled = !future.length;
}

function showBoundary(mark) {
  const { heading, note, kind, span } = describe(cuts, mark, view.level);
  const { frame } = mark;
  const on = cuts.isOn(mark, view.level);
  const transition = span[1] > span[0] ? ` · ${kind} of ${counted(span[1] - span[0], "frame")}` : "";
  element("selected").textContent = `${heading} · frame ${frame} · ${note}${transition}`;
  element("strip").replaceChildren(...STRIP.map(step => pictures.figure(frame + step)));
  element("toggle").firstChild.textContent = on ? "Remove" : "Restore";
  const usable = {
    previous: view.current > 0,
    next: view.current < view.listed.length - 1,
    earlier: on && canMove(cuts, frame, frame - 1),
    later: on && canMove(cuts, frame, frame + 1),
    toggle: frame > 0,
    confirm: frame > 0 && stateOf(cuts, mark, view.level) === "found",
  };
  for (const [id, able] of Object.entries(usable)) element(id).disabled = !able;
}

function showSegment(segment) {
  const name = segment.dropped ? `left-out ${view.level}` : `${view.level} ${segment.number}`;
  const frames = counted(segment.end - segment.start, "frame");
  element("segment").textContent = `${name} · ${lengthOf(segment)} · ${frames}`;
  if (document.activeElement !== element("title")) element("title").value = segment.title ?? "";
  element("drop").firstChild.textContent = segment.dropped ? "Keep segment" : "Leave segment out";
}

function showSource() {
  element("no-video").hidden = player.ready;
  element("video-fault").textContent = player.faults.join(" ");
  if (player.ready) pictures.follow(player);
  if (player.ready && player.faults.length) say(`${player.faults.join(" ")} Playing ${player.source.name}.`, true);
  show();
  followPlayhead();
}
