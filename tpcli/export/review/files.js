// What comes into the page and what leaves it: the record, its draft and the video.

const DRAFT_DELAY = 300; // milliseconds, so that a run of keys is stored once
let draftTimer = null;

const dateOf = draft => new Date(draft.time).toLocaleString();

function noteChange(remark) {
  Object.assign(cuts.draft, { changed: true, downloaded: false });
  say(`${remark} Not saved.`.trim());
  clearTimeout(draftTimer);
  draftTimer = setTimeout(keepDraft, DRAFT_DELAY);
}

function keepDraft() {
  clearTimeout(draftTimer);
  draftTimer = null;
  if (!cuts.draft.changed) return;
  try {
    cuts.draft.store(cuts);
    cuts.draft.failed = false;
    listDrafts();
  } catch (error) {
    cuts.draft.failed = true;
    say(`Not saved, and this browser keeps no draft (${error.name}). Save before you close the page.`, true);
  }
}

/** Fill the menu with this video's drafts, but for the one in view. */
function listDrafts() {
  const others = storedDrafts(VIDEO_DRAFTS).filter(draft => draft.key !== cuts.draft.key);
  const options = others.map(draft => {
    const notes = [!draft.downloaded && "not saved", !draft.key.startsWith(PAGE_DRAFTS) && "from another page"];
    return new Option([dateOf(draft), ...notes.filter(Boolean)].join(", "), draft.key);
  });
  element("drafts").replaceChildren(new Option("Other drafts", ""), ...options);
  element("drafts").hidden = !others.length;
}

/** After a turn to another record or draft: say so, and make it the one that a reload brings back. */
function noteTurn(remark, left) {
  const isKept = left.changed && !left.downloaded && !left.failed;
  say(isKept ? `${remark} Your unsaved work is kept under Other drafts.` : remark);
  if (cuts.draft.changed) keepDraft();
  else if (left.key) listDrafts();
}

function openDraft(key) {
  const [stored] = storedDrafts(VIDEO_DRAFTS).filter(draft => draft.key === key);
  if (!stored) throw new Refusal("That draft is no longer in the browser's storage.");
  const left = cuts.draft;
  replaceCuts(cutsOfDraft(stored), player.frame);
  noteTurn(`This is your draft of ${dateOf(stored)}.`, left);
}

/** Take up this page's newest draft, and offer the video's others. */
function resumeDraft() {
  let drafts;
  try {
    drafts = storedDrafts(VIDEO_DRAFTS);
  } catch (error) {
    return say(`This browser keeps no draft (${error.name}). Save before you close the page.`, true);
  }
  const own = drafts.find(draft => draft.key.startsWith(PAGE_DRAFTS));
  if (own) {
    replaceCuts(cutsOfDraft(own), player.frame);
    say(`This is your draft of ${dateOf(own)}. Undo goes back to the page's own record.`);
  } else if (drafts.length) {
    say(`Another page of this video has a draft of ${dateOf(drafts[0])}. It is under Other drafts.`);
  }
  listDrafts();
}

/**
 * The level that `split` and `export` will take: the one chosen in the menu, or else the coarsest that was edited,
 * since people mend a shot for a scene's sake. The record's own level counts as edited if it was reviewed before.
 */
function levelToSave(cuts) {
  const { asked } = cuts.record;
  const isEdited = level => cuts.edited.includes(level) || (level === asked && isReviewed(cuts, level));
  return cuts.chosen ?? cuts.levels.find(isEdited) ?? asked;
}

/** A page is never told what became of a download, so it claims no more than to have asked. */
function save() {
  const [name, level] = [data.stem + data.suffixes.record, levelToSave(cuts)];
  const file = new Blob([JSON.stringify(recordOf(cuts, level)), "\n"], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
  cuts.draft.downloaded = true;
  keepDraft();
  const draft = cuts.draft.failed ? "There is no draft." : "The draft stays here.";
  say(`Asked the browser to download ${name}, for ${level}s. Check that it did. ${cuts.draft.changed ? draft : ""}`);
}

async function openRecord(file) {
  const next = parseRecord(file.name, await file.text(), levelToSave(cuts));
  const left = cuts.draft;
  Object.assign(next.draft, { changed: true, downloaded: true });
  replaceCuts(next, player.frame);
  select(player.frame, next.record.asked);
  noteTurn(`Opened ${file.name}. Undo goes back to what was here.`, left);
}

/** Warn of unsaved work in view, and of any in the history that the browser could not keep. */
function warnOfLoss(event) {
  if (draftTimer) keepDraft();
  const { changed, downloaded, failed } = cuts.draft;
  const isLost = ({ state: { draft } }) => draft.failed && !draft.downloaded;
  if ((changed && (!downloaded || failed)) || [...past, ...future].some(isLost)) event.preventDefault();
}

/** A proxy beside the page, named as the page or the video is; then the video where it was, and beside the page. */
function videoSources() {
  const file = data.address.split("/").at(-1);
  const pageStem = location.pathname.split("/").at(-1).replace(/(\.(shot|event|scene|chapter|all))?\.html$/, "");
  const stems = new Set([pageStem, file.replace(/\.[^.]*$/, "")]);
  const proxies = [...stems].map(stem => ({ url: `./${stem}${data.suffixes.proxy}`, name: "The proxy" }));
  const beside = { url: `./${file}`, name: `${data.name} beside the page` };
  return [...proxies, { url: data.address, name: data.name }, beside];
}

/** A copy may have another ending, but another name is probably another video. */
function chooseVideo(file) {
  const open = () => {
    element("use-video").hidden = true;
    player.open([{ url: URL.createObjectURL(file), name: file.name }]);
  };
  const plain = name => name.normalize().toLowerCase();
  if (plain(file.name).startsWith(plain(`${data.stem}.`))) return open();
  element("video-fault").textContent = `${file.name} may be another video: this page is of ${data.name}.`;
  Object.assign(element("use-video"), { hidden: false, onclick: open });
}
