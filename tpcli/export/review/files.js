// What comes into the page and what leaves it: the record, its draft and the video.

const DRAFT_DELAY = 300; // milliseconds, so that a run of keys is stored once
const DRAFT_CHECK = 1000; // milliseconds between looks at the stored draft
const work = { changed: false, downloaded: false, drafted: true, timer: null, draftText: null };

function noteChange(remark) {
  Object.assign(work, { changed: true, downloaded: false });
  say(`${remark} Not saved.`.trim());
  clearTimeout(work.timer);
  work.timer = setTimeout(keepDraft, DRAFT_DELAY);
}

function keepDraft() {
  clearTimeout(work.timer);
  work.timer = null;
  try {
    work.draftText = storeDraft(cuts, { firstLevel, asked: view.asked, downloaded: work.downloaded });
    work.drafted = true;
  } catch (error) {
    work.drafted = false;
    say(`Not saved, and this browser keeps no draft (${error.name}). Save before you close the page.`, true);
  }
}

/** A browser does not always send its storage event between pages that are files. */
function checkDraft() {
  const stored = localStorage.getItem(OWN_DRAFT);
  if (stored === work.draftText) return;
  Object.assign(work, { draftText: stored, drafted: false });
  if (stored) say("This page is being edited in another tab too, which has replaced this tab's draft.", true);
}

/** Take up this page's draft, and offer one from another page of the same video. */
function resumeDraft() {
  let drafts;
  try {
    drafts = storedDrafts(VIDEO_DRAFTS);
    work.draftText = localStorage.getItem(OWN_DRAFT);
    setInterval(checkDraft, DRAFT_CHECK);
  } catch (error) {
    return say(`This browser keeps no draft (${error.name}). Save before you close the page.`, true);
  }
  const when = draft => new Date(draft.time).toLocaleString();
  const resume = draft => {
    if (draft.firstLevel === firstLevel) view.asked = draft.asked;
    replaceCuts(cutsOf({ ...draft.record, video: data.record.video }), player.frame);
    Object.assign(work, { changed: true, downloaded: draft.downloaded });
    say(`This is your draft of ${when(draft)}. Undo goes back to the page's own record.`);
  };
  const own = drafts.find(draft => draft.key === OWN_DRAFT);
  if (own) return resume(own);
  if (!drafts.length) return;
  say(`Another page of this video has a draft of ${when(drafts[0])}, which is not shown here.`);
  element("other-draft").hidden = false;
  element("other-draft").onclick = () => {
    element("other-draft").hidden = true;
    resume(drafts[0]);
  };
}

/** A page is never told what became of a download, so it claims no more than to have asked. */
function save() {
  const name = data.stem + data.suffixes.record;
  const file = new Blob([JSON.stringify(recordOf(cuts, view.asked)), "\n"], { type: "application/json" });
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(file), download: name }).click();
  work.downloaded = true;
  if (work.changed) keepDraft();
  const draft = work.drafted ? "The draft stays here." : "There is no draft.";
  say(`Asked the browser to download ${name}, for ${view.asked}s. Check that it did. ${work.changed ? draft : ""}`);
}

async function openRecord(file) {
  const next = parseRecord(file.name, await file.text());
  if (next.levels.includes(next.record.asked)) view.asked = next.record.asked;
  replaceCuts(next, player.frame);
  select(player.frame, view.asked);
  Object.assign(work, { changed: true, downloaded: true });
  say(`Opened ${file.name}. Undo goes back to what was here.`);
  keepDraft();
}

function warnOfLoss(event) {
  if (work.timer) keepDraft();
  if (work.changed && !(work.downloaded && work.drafted)) event.preventDefault();
}

/** A proxy beside the page, named as the page or the video is; then the video where it was, and beside the page. */
function videoSources() {
  const file = data.address.split("/").at(-1);
  const pageStem = location.pathname.split("/").at(-1).replace(/(\.(shot|event|scene|all))?\.html$/, "");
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
