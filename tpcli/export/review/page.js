// The controls: what each does, and showing the result.

const cuts = new Cuts(data.record);
const view = { level: data.level, selected: 0 }; // `selected` is the frame of one of the level's marks
let unsaved = false;

const pictures = new Pictures(data.pictures);
const timeline = new Timeline(element("timeline"), cuts, select);
const cards = new Cards(element("list"), pictures, select);
const player = new Player(element("video"), data.sources, showPlayhead, () => {
  element("no-video").hidden = player.ready;
  if (player.ready) pictures.follow(player);
  show();
});

/** Go to a frame, and select the boundary at or before it. */
function select(frame, level = view.level) {
  const marks = cuts.of(level);
  Object.assign(view, { level, selected: marks[cuts.indexAt(frame, marks)].frame });
  player.go(frame);
  show();
}

/** Make a change that can be undone. It may return the frame to go to. */
function edit(change) {
  cuts.remember(view.selected, view.level);
  const frame = change(cuts.find(view.selected));
  noteChange();
  select(frame ?? view.selected);
}

function noteChange() {
  unsaved = true;
  element("status").textContent = "Not saved";
}

function neighbour(step) {
  const marks = cuts.of(view.level);
  return marks[cuts.indexAt(view.selected, marks) + step];
}

function nudge(step) {
  edit(mark => {
    cuts.move(mark, step, view.level);
    return mark.frame;
  });
}

function play() {
  if (player.end) return player.go(player.frame);
  const { start, end } = cuts.segmentAt(player.frame, view.level);
  player.play(player.frame < end - 1 ? player.frame : start, end);
}

function save() {
  const file = new Blob([JSON.stringify(cuts.toRecord(view.level)), "\n"], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: data.saveAs }).click();
  unsaved = false;
  element("status").textContent = `Downloaded ${data.saveAs}, for tpcli split`;
}

function undo() {
  const { selected, level } = cuts.undo();
  noteChange();
  select(selected, level);
}

function describe(mark, segment, number) {
  const { level } = view;
  const time = film.timecode(mark.frame);
  const score = mark.frame ? ` ${mark[level].score.toFixed(2)}` : "";
  if (!segment) {
    const cause = mark[level].choice === false || mark.shot?.choice === false ? "removed" : "under threshold";
    return { mark, title: time, note: cause + score, state: "off" };
  }
  if (segment.dropped) return { mark, title: time, note: `left out${score}`, state: "dropped" };
  return { mark, title: `${number} · ${time}`, note: mark.kind + score, state: "" };
}

function show() {
  const { level, selected } = view;
  const marks = cuts.of(level);
  const segments = new Map(cuts.segments(level).map(segment => [segment.mark, segment]));
  let number = 0;
  const items = marks.map(mark => {
    const segment = segments.get(mark);
    return describe(mark, segment, segment && !segment.dropped && ++number);
  });
  const current = cuts.indexAt(selected, marks);
  showBoundary(items[current]);
  cards.show(items, current);
  timeline.show(level, selected);

  for (const button of element("levels").children) {
    const count = cuts.segments(button.value).filter(segment => !segment.dropped).length;
    button.textContent = `${count.toLocaleString("en")} ${button.value}${count === 1 ? "" : "s"}`;
    button.setAttribute("aria-pressed", button.value === level);
  }
  // The record holds no boundary under its own threshold.
  element("threshold").min = Math.floor(data.record.levels[level].threshold * 100 + 1e-6) / 100;
  element("threshold").value = cuts.thresholds[level];
  element("threshold-value").value = cuts.thresholds[level].toFixed(2);
  element("undo").disabled = !cuts.history.length;
  showPlayhead();
}

function showBoundary({ mark, title, note, state }) {
  const on = state !== "off";
  const blend = mark.span[1] - mark.span[0];
  element("selected").textContent = `${title} · frame ${mark.frame} · ${note}${blend ? ` · ${blend} frames long` : ""}`;
  element("strip").replaceChildren(...[-3, -2, -1, 0, 1, 2].map(step => pictures.figure(mark.frame + step)));
  element("toggle").firstChild.textContent = on ? "Remove" : "Restore";
  element("drop").firstChild.textContent = state === "dropped" ? "Keep segment" : "Leave segment out";
  const usable = {
    previous: neighbour(-1), next: neighbour(1), toggle: mark.frame, drop: on,
    earlier: on && cuts.canMove(mark, -1), later: on && cuts.canMove(mark, 1),
  };
  for (const [id, able] of Object.entries(usable)) element(id).disabled = !able;
}

function showPlayhead() {
  const mark = cuts.find(player.frame);
  element("frame").value = player.frame;
  element("clock").textContent = film.timecode(player.frame);
  element("add").disabled = Boolean(mark && cuts.isOn(mark, view.level));
  element("play").disabled = !player.ready;
  timeline.follow(player.frame);
}

// Each button's action, and its keys.
const ACTIONS = {
  "previous": [() => select(neighbour(-1).frame), "arrowleft"],
  "next": [() => select(neighbour(1).frame), "arrowright"],
  "earlier": [() => nudge(-1), "["],
  "later": [() => nudge(1), "]"],
  "toggle": [() => edit(mark => (
    cuts.isOn(mark, view.level) ? cuts.remove(mark, view.level) : cuts.add(mark.frame, view.level)
  )), "x", "delete"],
  "drop": [() => edit(mark => cuts.toggleDropped(cuts.segmentAt(mark.frame, view.level))), "d"],
  "add": [() => edit(() => cuts.add(player.frame, view.level) ?? player.frame), "a"],
  "play": [play, " "],
  "step-back": [() => player.go(player.frame - 1), ","],
  "step-on": [() => player.go(player.frame + 1), "."],
  "zoom-in": [() => timeline.zoom(0.5), "+", "="],
  "zoom-out": [() => timeline.zoom(2), "-"],
  "undo": [undo, "z"],
  "save": [save, "s"],
};
for (const [id, [action]] of Object.entries(ACTIONS)) element(id).onclick = action;

document.onkeydown = event => {
  const key = event.key.toLowerCase();
  const [id] = Object.entries(ACTIONS).find(([, keys]) => keys.includes(key)) ?? [];
  const forBrowser = (event.metaKey || event.ctrlKey !== event.altKey) && !["s", "z"].includes(key);
  const forInput = event.target.matches("input") && !/^[a-z]$/.test(key);
  if (!id || forBrowser || forInput) return;
  event.preventDefault();
  if (event.target.matches("input")) event.target.blur(); // which takes up a frame number being typed
  element(id).click();
};

for (const level of cuts.levels) {
  const button = Object.assign(document.createElement("button"), { value: level });
  element("levels").appendChild(button).onclick = () => select(player.frame, level);
}

let sliding = false; // one drag of the slider is undone as one change
element("threshold").oninput = ({ target }) => {
  if (!sliding) cuts.remember(view.selected, view.level);
  sliding = true;
  cuts.thresholds[view.level] = target.valueAsNumber;
  noteChange();
  show();
};
element("threshold").onchange = () => (sliding = false);
element("threshold").onpointerup = ({ target }) => target.blur(); // the arrow keys go back to the boundaries
element("frame").onchange = ({ target }) => select(clamp(Math.round(target.value), 0, film.frames - 1));
element("choose").onchange = ({ target }) => player.open([...target.files].map(file => URL.createObjectURL(file)));
window.onbeforeunload = event => void (unsaved && event.preventDefault());

select(cuts.of(view.level)[1]?.frame ?? 0);
