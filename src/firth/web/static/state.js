// The page and its settings live in the address, after the #, so Back and bookmarks work.

const listeners = [];
const notify = () => listeners.forEach((listener) => listener());

/** Take the key out of the address before anything can bookmark it. */
function takeToken() {
  if (!location.hash.startsWith("#token=")) return;
  localStorage.setItem("token", location.hash.slice(7));
  history.replaceState(null, "", "/");
  return true;
}
takeToken();
addEventListener("popstate", () => (takeToken() ? location.reload() : notify()));

export function current() {
  const [page, ...query] = location.hash.slice(1).split("?");
  return { page: page || "overview", ...Object.fromEntries(new URLSearchParams(query.join("?"))) };
}

export function address({ page, ...settings }) {
  const query = String(new URLSearchParams(Object.entries(settings).filter(([, value]) => value != null)));
  return `#${page}${query && "?"}${query}`;
}

/** Change some settings; null resets one. Typing replaces the last step of the history. */
export function set(changes, { typing = false, silent = false } = {}) {
  const next = address({ ...current(), ...changes });
  if (next !== location.hash) history[typing ? "replaceState" : "pushState"](null, "", next);
  if (!silent) notify();
}

/** The address of another page, with the settings that all pages share. */
export function to(page, settings = {}) {
  const { q, by, where } = current();
  return address({ page, q, by, where, ...settings });
}

/** Search for something. A page that would not show it gives way to the concordance. */
export function search(q) {
  if (q && !document.querySelector("[data-searches]") && open.documents) location.assign(to("contexts", { q }));
  else set({ q: q || null, at: null, top: null });
}

export const onChange = (listener) => listeners.push(listener);

/** What the server has open. `version` counts its changes. */
export const open = { version: 0 };

export function opened(about) {
  for (const key of Object.keys(open)) if (key !== "version") delete open[key];
  Object.assign(open, about, { version: open.version + 1 });
  notify();
}
