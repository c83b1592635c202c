// Bringing texts in, the stop list, and saving the project.
import { work } from "./api.js";
import { button, dialog, fill, h, save } from "./dom.js";
import { open, opened, set } from "./state.js";

async function upload(files, status, column = "") {
  if (files.length === 0) return false;
  if (files.reduce((sum, [, file]) => sum + file.size, 0) > open.largest_upload) {
    fill(status, h("p.error", { role: "alert" }, `That is over the limit of ${open.largest_upload >> 20} MiB. Name large files on the command line.`));
    return false;
  }
  const isProject = files.length === 1 && (await files[0][1].slice(8, 40).text()).includes("__metadata__");
  if (isProject && open.documents && !confirm("Close the open texts and models, and open this project?")) return false;
  const listed = JSON.stringify(files.map(([name, file]) => ({ name, size: file.size })));
  const about = await work(`files?${new URLSearchParams({ column })}`, new Blob([`${listed}\n`, ...files.map(([, file]) => file)]), status).done;
  if (about) {
    set({ where: null, by: null, at: null }, { typing: true, silent: true });
    opened(about);
  }
  return Boolean(about);
}

async function walk(entry) {
  if (entry.isFile) return [[entry.fullPath.slice(1), await new Promise((found, failed) => entry.file(found, failed))]];
  const [reader, files] = [entry.createReader(), []];
  for (let batch; (batch = await new Promise((found, failed) => reader.readEntries(found, failed))).length > 0;) {
    for (const inner of batch.sort((a, b) => a.name.localeCompare(b.name))) if (!inner.name.startsWith(".")) files.push(...await walk(inner));
  }
  return files;
}

/** The ways to add texts. `done` is called after some were added. */
export function adder(done = () => {}) {
  const [status, column] = [h("div"), h("input", { id: "column", placeholder: "detected" })];
  const send = async (files) => await upload(files, status, column.value) && done();
  const chooser = h("input", { type: "file", multiple: true, hidden: true, onchange: async () => {
    await send([...chooser.files].map((file) => [file.name, file]));
    chooser.value = "";
  } });
  const pasted = h("textarea", { id: "pasted", rows: 4, required: true });
  const onsubmit = (event) => { event.preventDefault(); send([[`pasted-${open.documents + 1}.txt`, new Blob([pasted.value])]]); };
  return Object.assign(h("div.adder", {},
    h("div.drop", {}, h("p", {}, h("b", {}, "Drop files or a folder here")),
      h("p.note", {}, "Text, PDF, Word, EPUB, HTML, XML, tables, zip archives or a saved project"),
      button("Choose files", () => chooser.click(), ".primary"), chooser),
    status,
    h("form", { onsubmit }, h("div.control.wide", {}, h("label", { for: "pasted" }, "Or paste a text"), pasted),
      h("div.controls", {}, h("button", {}, "Read this text"), h("span.gap"), h("div.control", {}, h("label", { for: "column" }, "Text column of a table"), column)))), { send });
}

export function addTexts() {
  const form = adder(() => box.close());
  const box = dialog("Add texts", form, h("p", {}, button("Close all texts and models", async () => {
    if (!confirm("Close all texts and models? What is not saved in a project is lost.")) return;
    const about = await work("close", {}, form.children[1]).done;
    if (about) { box.close(); location.hash = ""; opened(about); }
  }, ".quiet")));
  return form;
}

addEventListener("dragover", (event) => event.preventDefault());
addEventListener("drop", async (event) => {
  if (event.dataTransfer.files.length === 0) return;
  event.preventDefault();
  const items = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => item.webkitGetAsEntry() ?? item.getAsFile());
  const files = await Promise.all(items.map((item) => (item instanceof File ? [[item.name, item]] : walk(item))));
  (document.querySelector(".adder") ?? addTexts()).send(files.flat());
});

export function editStopWords() {
  const [words, status] = [h("textarea", { rows: 12, "aria-label": "Stop words", spellcheck: "false", value: open.stop_words.join(" ") }), h("div")];
  const apply = async () => {
    const about = await work("stop-words", { words: words.value }, status).done;
    if (about) { box.close(); opened(about); }
  };
  const box = dialog("Stop words", h("p.note", {}, "These are hidden from every ranking. They still count in totals, and can be searched for."), words, status,
    h("div.row", {}, button("Apply", apply, ".primary"),
      button("Save as a file", () => save(new Blob([words.value.trim().split(/[\s,]+/).join("\n")]), "stop-words.txt"))));
}

export async function saveProject(status) {
  const blob = await work("project", {}, status, (response) => response.blob()).done;
  if (blob) save(blob, "project.firth");
}
