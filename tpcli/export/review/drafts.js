// The work so far, in the browser's storage. Each record that is opened or resumed has a draft of its own, so that
// turning to another never replaces it.

const DRAFTS = "tpcli-draft:";
const VIDEO_DRAFTS = `${DRAFTS}${data.record.video.fingerprint}:`;
const PAGE_DRAFTS = VIDEO_DRAFTS + data.digest;

/** Those whose keys start so, newest first. */
function storedDrafts(prefix) {
  const keys = Object.keys(localStorage).filter(key => key.startsWith(prefix));
  const texts = keys.map(key => [key, localStorage.getItem(key)]);
  return texts.map(([key, text]) => ({ ...JSON.parse(text), key, text })).sort((a, b) => b.time - a.time);
}

class Draft {
  key = null;
  text = null; // what this tab last read or wrote at the key
  changed = false; // whether it differs from the page's own record
  downloaded = false;
  failed = false; // whether the browser refused to store it

  /** When storage is full, drafts that have been downloaded make room, oldest first. It throws if none is left. */
  store(cuts) {
    const { record: { asked }, edited, chosen } = cuts;
    const facts = { firstLevel, asked, edited, chosen, downloaded: this.downloaded, time: Date.now() };
    const text = JSON.stringify({ ...facts, record: draftRecord(cuts) });
    const isOurs = this.key?.startsWith(PAGE_DRAFTS) && localStorage.getItem(this.key) === this.text;
    const key = isOurs ? this.key : `${PAGE_DRAFTS}:${crypto.getRandomValues(new Uint32Array(1))}`;
    for (;;) {
      try {
        localStorage.setItem(key, text);
        return Object.assign(this, { key, text });
      } catch (error) {
        const spare = storedDrafts(DRAFTS).findLast(draft => draft.downloaded && draft.key !== key);
        if (!spare) throw error;
        localStorage.removeItem(spare.key);
      }
    }
  }
}

/** Without the untitled segments, to save room, and with the titles of removed boundaries, for Restore. */
function draftRecord(cuts) {
  const record = recordOf(cuts, null);
  for (const [level, stored] of Object.entries(record.levels)) {
    stored.segments = stored.segments.filter(segment => segment.title);
    for (const correction of stored.corrections) correction.title = cuts.markAt(correction.frame)[level].title;
  }
  return record;
}

/** The boundaries in a stored draft. The level to save for carries over only to a page that opens at the same one. */
function cutsOfDraft({ key, text, record, downloaded, edited = [], ...facts }) {
  const { asked, chosen } = facts.firstLevel === firstLevel ? facts : {};
  const draft = Object.assign(new Draft(), { key, text, downloaded, changed: true });
  return cutsOf(adopted(record, asked, firstLevel)).with({ edited, chosen, draft });
}
