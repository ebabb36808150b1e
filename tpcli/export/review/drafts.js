// The work so far, in the browser's storage: one draft for each record that a page was made from.

const DRAFTS = "tpcli-draft:";
const VIDEO_DRAFTS = `${DRAFTS}${data.record.video.fingerprint}:`;
const OWN_DRAFT = VIDEO_DRAFTS + data.digest;

/** Those whose keys start so, newest first. */
function storedDrafts(prefix) {
  const keys = Object.keys(localStorage).filter(key => key.startsWith(prefix));
  return keys.map(key => ({ ...JSON.parse(localStorage.getItem(key)), key })).sort((a, b) => b.time - a.time);
}

/** When storage is full, drafts that have been downloaded make room, oldest first. It throws if none is left.
 * It returns the stored text. */
function storeDraft(cuts, facts) {
  const record = recordOf(cuts, null);
  for (const level of Object.values(record.levels)) level.segments = level.segments.filter(segment => segment.title);
  const text = JSON.stringify({ ...facts, record, time: Date.now() });
  for (;;) {
    try {
      localStorage.setItem(OWN_DRAFT, text);
      return text;
    } catch (error) {
      const spare = storedDrafts(DRAFTS).findLast(draft => draft.downloaded && draft.key !== OWN_DRAFT);
      if (!spare) throw error;
      localStorage.removeItem(spare.key);
    }
  }
}
