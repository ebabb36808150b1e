// What is under review, its history, and showing it.

const STRIP = [-3, -2, -1, 0, 1, 2]; // the frames shown around the selected boundary

const firstLevel = Object.keys(data.record.levels).find(level => location.hash === `#${level}`) ?? data.level;
let cuts = cutsOf(adopted(data.record, firstLevel));
const view = { level: firstLevel, listed: [], current: 0 }; // `listed` are the marks with cards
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
  view.level = cuts.levels.includes(level) ? level : levelToSave(cuts);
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
  element("play").firstChild.textContent = player.end ? "Pause" : "Play";
  disable("play", !player.ready && "There is no video to play.");
  timeline.follow(player.frame);
}

/** An edit that is waiting to be stored goes into its own draft first. */
function setCuts(next) {
  if (draftTimer && next.draft !== cuts.draft) keepDraft();
  cuts = next;
}

/** Put other boundaries under review, as a step that can be undone. */
function replaceCuts(next, frame) {
  past.push(moment());
  future.length = 0;
  setCuts(next);
  select(frame);
}

function edit(next, frame, remark = "") {
  const before = levelToSave(cuts);
  replaceCuts(next.with({ edited: [...new Set([...next.edited, view.level])] }), frame);
  noteChange(levelToSave(cuts) === before ? remark : `${remark} Save is now for ${levelToSave(cuts)}s.`);
}

/** Undo or redo. */
function travel(from, to) {
  const { state, level, frame } = from.pop();
  const left = cuts.draft;
  to.push(moment());
  setCuts(new Cuts(state));
  select(frame, level);
  if (cuts.draft === left) noteChange("");
  else noteTurn(cuts.draft.changed ? "This is the draft that was here." : "This is the page's own record.", left);
}

/** Turn a control off if there is a reason, which its tooltip and its key then give. */
function disable(id, reason) {
  Object.assign(element(id), { disabled: Boolean(reason), title: reason || "" });
}

function show() {
  showHeader();
  showBoundary(selected());
  showSegment(selected());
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
  element("asked").value = levelToSave(cuts);
  element("level-meaning").textContent = element(`meaning-of-${view.level}`).textContent;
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
  const transition = span[1] > span[0] ? ` · ${kind} of ${counted(span[1] - span[0], "frame")}` : "";
  element("selected").textContent = `${heading} · frame ${frame} · ${note}${transition}`;
  const showsWords = AUDIO_ONLY || (view.level === "chapter" && Boolean(data.record.transcript));
  const figures = showsWords ? wordsAround(frame) : STRIP.map(step => pictures.figure(frame + step));
  element("strip").replaceChildren(...figures);
  const state = stateOf(cuts, mark, view.level);
  element("toggle").firstChild.textContent = { removed: "Restore", candidate: "Keep" }[state] ?? "Remove";
  element("previous").disabled = view.current === 0;
  element("next").disabled = view.current === view.listed.length - 1;
  const isStart = frame === 0 && "This is the start of the video, not a boundary.";
  const isBlocked = to => !canMove(cuts, frame, to, view.level) && "A boundary or the video's edge is in the way.";
  disable("earlier", isStart || whyNoSegment(mark) || isBlocked(frame - 1));
  disable("later", isStart || whyNoSegment(mark) || isBlocked(frame + 1));
  disable("toggle", isStart);
  disable("confirm", isStart || whyNoSegment(mark) || (state === "corrected" && "It is confirmed already."));
}

function whyNoSegment(mark) {
  const state = stateOf(cuts, mark, view.level);
  const remedy = { removed: "Restore this boundary", candidate: "Keep this candidate" }[state];
  return remedy && `No ${view.level} starts here. ${remedy} first.`;
}

/** A candidate or a removed boundary starts no segment, and the one around it belongs to another card. */
function showSegment(mark) {
  const reason = whyNoSegment(mark);
  const segment = cuts.segmentAt(mark.frame, view.level);
  const name = segment.dropped ? `left-out ${view.level}` : `${view.level} ${segment.number}`;
  const frames = counted(segment.end - segment.start, "frame");
  const facts = `${name} · ${lengthOf(segment)} · ${frames}`;
  element("segment").textContent = reason ? `No ${view.level} starts here` : facts;
  if (document.activeElement !== element("title")) element("title").value = mark[view.level].title ?? "";
  element("drop").firstChild.textContent = segment.dropped && !reason ? "Keep segment" : "Leave segment out";
  disable("title", reason);
  disable("drop", reason);
}

function showSource() {
  element("no-video").hidden = player.ready;
  element("video-fault").textContent = player.faults.join(" ");
  element("audio-only").hidden = !(player.ready && AUDIO_ONLY);
  if (player.ready && !AUDIO_ONLY) pictures.follow(player);
  if (player.ready && player.faults.length) say(`${player.faults.join(" ")} Playing ${player.source.name}.`, true);
  show();
  followPlayhead();
}
