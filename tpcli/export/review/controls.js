// What each button, key and field does.

function editBoundary(change, frame) {
  const next = change(cuts, frame, view.level);
  edit(next, frame, sideEffects(cuts, next, frame, view.level));
}

function add() {
  const { level } = view;
  const frame = cuts.snapped(player.frame, level);
  if (cuts.isOn(cuts.markAt(frame), level)) {
    const way = level === "scene" && frame !== player.frame ? " To start another so near, add a shot first." : "";
    throw new Refusal(`Not added: the ${level}s have a boundary at frame ${frame} already.${way}`);
  }
  const next = addBoundary(cuts, frame, level);
  edit(next, frame, additionRemark(cuts, next, player.frame, frame, level));
}

function nudge(step) {
  const { frame } = selected();
  const next = moveBoundary(cuts, frame, frame + step, view.level);
  edit(next, frame + step, moveRemark(next, frame + step, view.level));
}

function toggle() {
  editBoundary(cuts.isOn(selected(), view.level) ? removeBoundary : confirmBoundary, selected().frame);
}

/** Play from the selected card to the next boundary, or go on from a pause on the way. */
function play() {
  if (player.end) return player.go(player.frame);
  const start = selected().frame;
  const { end } = cuts.segmentAt(start, view.level);
  player.play(start <= player.frame && player.frame < end - 1 ? player.frame : start, end);
}

/** Run an action, and show its refusal if it has one. */
async function attempt(action) {
  try {
    await action();
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    say(error.message, true);
  }
}

// Each control's action, and its keys. The first lot act on the selection.
const ON_SELECTION = {
  "earlier": [() => nudge(-1), "["],
  "later": [() => nudge(1), "]"],
  "toggle": [toggle, "x", "delete"],
  "confirm": [() => editBoundary(confirmBoundary, selected().frame), "c"],
  "drop": [() => edit(toggleDropped(cuts, selected().frame, view.level), selected().frame), "d"],
};
const ACTIONS = {
  ...ON_SELECTION,
  "previous": [() => select(view.listed[view.current - 1].frame), "arrowleft"],
  "next": [() => select(view.listed[view.current + 1].frame), "arrowright"],
  "add": [add, "a"],
  "title": [() => element("title").focus(), "t"],
  "play": [play, " "],
  "step-back": [() => player.go(player.frame - 1), ","],
  "step-on": [() => player.go(player.frame + 1), "."],
  "zoom-in": [() => timeline.zoom(0.5), "+", "="],
  "zoom-out": [() => timeline.zoom(2), "-"],
  "undo": [() => travel(past, future), "z"],
  "redo": [() => travel(future, past), "y"],
  "open": [() => element("record").click(), "o"],
  "save": [save, "s"],
  "show-help": [() => element("help").showModal(), "?"],
};
for (const [id, [action]] of Object.entries(ACTIONS)) element(id).onclick = () => attempt(action);

/** Whether a key is the browser's, or that of the field which has the focus. */
function isForeign({ target, metaKey, ctrlKey, altKey }, key) {
  const command = metaKey || ctrlKey !== altKey; // Ctrl with Alt types a character
  if (element("help").open) return true;
  if (target === element("title")) return !(command && key === "s");
  if (command) return !["s", "z", "y"].includes(key);
  if (key === " ") return target.matches("button, select, [type=checkbox], [type=file]");
  return target.matches("input, select") && ["arrowleft", "arrowright", "delete"].includes(key);
}

// Space presses a button that the Tab key reached. One that the mouse pressed must not keep the focus, or Space would
// press it again when it was meant to play.
document.addEventListener("click", ({ detail, target }) => detail && target.closest("button")?.blur(), true);

document.onkeydown = event => {
  const key = event.shiftKey && event.key.toLowerCase() === "z" ? "y" : event.key.toLowerCase();
  const [id] = Object.entries(ACTIONS).find(([, keys]) => keys.includes(key)) ?? [];
  if (!id || isForeign(event, key)) return;
  event.preventDefault();
  if (event.target.matches("input")) event.target.blur(); // which takes up what was being typed
  if (id in ON_SELECTION && !cards.showsCurrent) {
    show();
    return say("Nothing changed: the selection was out of view. Here it is; press the key again to act on it.");
  }
  if (element(id).disabled && element(id).title) say(element(id).title, true);
  element(id).click();
};

let sliding = false;
element("threshold").oninput = ({ target }) => {
  edit(setThreshold(cuts, view.level, target.valueAsNumber), player.frame);
  if (sliding) past.pop(); // one drag is undone as one change
  sliding = true;
};
element("threshold").onchange = () => (sliding = false);
element("threshold").onpointerup = ({ target }) => {
  sliding = false;
  target.blur(); // the arrow keys go back to the boundaries
};

let titled; // the segment whose title is being typed
element("title").onfocus = () => {
  player.go(player.frame);
  titled = cuts.segmentAt(selected().frame, view.level);
};
element("title").onkeydown = ({ key, isComposing, target }) => {
  if (isComposing) return;
  if (key === "Escape") target.value = titled.title ?? "";
  if (key === "Escape" || key === "Enter") target.blur();
};
element("title").onblur = ({ target }) => {
  const title = target.value.trim();
  if (title === (titled.title ?? "")) return;
  edit(setTitle(cuts, titled.start, view.level, title), clamp(player.frame, titled.start, titled.end - 1));
};

element("candidates").onchange = ({ target }) => {
  target.blur();
  select(player.frame);
};
element("reviewed").onchange = ({ target }) => {
  target.blur();
  edit(cuts, player.frame);
};
element("asked").onchange = ({ target }) => {
  target.blur();
  replaceCuts(cuts.with({ chosen: target.value }), player.frame);
  noteChange("");
};
element("drafts").onchange = ({ target }) => {
  target.blur();
  attempt(() => openDraft(target.value));
};
// The video may become ready while a number is half typed, and must not replace it.
element("frame").oninput = ({ target }) => (target.dataset.typing = true);
element("frame").onkeydown = ({ key, target }) => {
  if (key === "Escape") target.value = player.frame;
  if (key === "Escape" || key === "Enter") target.blur(); // the keys go back to the boundaries
};
element("frame").onblur = ({ target }) => delete target.dataset.typing;
element("frame").onchange = ({ target }) => {
  delete target.dataset.typing;
  if (target.value === "") target.value = player.frame;
  else select(clamp(Math.round(target.value), 0, film.frames - 1));
};
for (const [id, open] of Object.entries({ record: openRecord, choose: chooseVideo })) {
  element(id).onchange = ({ target }) => {
    const [file] = target.files;
    target.value = ""; // so that the same file can be chosen again
    if (file) attempt(() => open(file));
  };
}
window.onbeforeunload = event => {
  element("title").blur();
  warnOfLoss(event);
};

select(cuts.segments(view.level)[1]?.start ?? 0);
resumeDraft();
player.open(videoSources());
