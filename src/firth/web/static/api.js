// Requests to the server. Any that takes a while shows its progress and can be cancelled.
import { button, fill, h } from "./dom.js";

export async function request(path, { job = "", ...options } = {}) {
  const headers = { authorization: `Bearer ${localStorage.getItem("token")}`, "x-job": job };
  const response = await fetch(`/api/${path}`, { headers, ...options }).catch((error) => {
    throw error.name === "AbortError" ? error : new Error("The workbench does not answer. Start `firth explore` again.");
  });
  if (!response.ok) throw new Error((await response.json()).error);
  return response;
}

/** Show a job's progress in an element until the function returned is called. */
export function watch(job, element, cancel) {
  const [stage, bar] = [h("span", {}, "Working"), h("progress", { "aria-label": "Progress" })];
  const box = h("div.progress", { role: "status" }, stage, bar, button("Cancel", cancel));
  const timer = setInterval(async () => {
    if (!box.isConnected) fill(element, box);
    const about = await request(`jobs/${job}`).then((response) => response.json(), () => null);
    if (about) stage.textContent = about.stage;
    if (about?.share != null) bar.value = about.share;
    else bar.removeAttribute("value");
  }, 350);
  return () => { clearInterval(timer); box.remove(); };
}

/** Post some work. `done` gives the answer, or null after a failure, which `status` then shows. */
export function work(path, body, status, read = (response) => response.json()) {
  const [job, aborter] = [crypto.randomUUID(), new AbortController()];
  let running = true;
  const cancel = () => {
    if (!running) return;
    aborter.abort();
    request(`jobs/${job}`, { method: "DELETE" }).catch(() => {});
  };
  fill(status);
  const stop = watch(job, status, () => { cancel(); stop(); fill(status, h("p.note", {}, "Cancelled.")); });
  const done = request(path, { method: "POST", body: body instanceof Blob ? body : JSON.stringify(body), job, signal: aborter.signal })
    .then(read)
    .catch((error) => {
      if (error.name !== "AbortError") fill(status, h("p.error", { role: "alert" }, error.message));
      return null;
    })
    .finally(() => { running = false; stop(); });
  return { done, cancel };
}
