// The corpus's views that are more than a table or a chart.
import { work } from "./api.js";
import { button, define, h, shown, spaced } from "./dom.js";
import { asTable, chart, exactly, readerLink, records, wordButton } from "./drawing.js";
import { current, open, opened, search, set, to } from "./state.js";

export function summary({ data }) {
  const figures = ["documents", "words", "distinct_words", "sentences", "moving_ttr", "readability"];
  return [
    h("dl.figures", {}, figures.map((name) => h("div", {}, h("dt", {}, name === "moving_ttr" ? "variety" : spaced(name), define(name)), h("dd", {}, shown(data[name]) || "–")))),
    h("p.commonest", {}, "Commonest: ", data.commonest.map((word, i) => [i > 0 && ", ", wordButton(word)])),
    Object.values(data.left_out ?? {}).slice(0, 20).map((reason) => h("p.warning", {}, `Left out: ${reason}`)),
  ];
}

export function reader({ data }) {
  const words = [];
  const pieces = data.pieces.map(([text, term, hit]) => {
    if (!term) return text.replace(/\s*\n\s*\n\s*|\s+/g, (gap) => (/\n\s*\n/.test(gap) ? "\n\n" : " "));
    words.push(h(hit ? "mark" : "span", { onclick: () => search(exactly(term)) }, text));
    return words.at(-1);
  });
  let at = -1;
  const onkeydown = (event) => {
    const step = { ArrowRight: 1, ArrowLeft: -1 }[event.key];
    if (event.key === "Enter") words[at]?.click();
    if (!step) return;
    words[at]?.classList.remove("chosen");
    at = Math.max(0, Math.min(at + step, words.length - 1));
    words[at].classList.add("chosen");
  };
  const go = (position) => () => set({ at: position });
  const choice = h("select", { "aria-label": "Document", "data-keep": "document", tabindex: 0, onchange: () => set({ at: choice.value }) },
    data.documents.map(([name, start]) => h("option", { value: start, selected: name === data.document }, name)));
  return [
    h("div.row", {}, choice, h("span.note", {}, `line ${shown(data.line)}`), h("span.gap"),
      button("Back", go(data.back), "", { disabled: data.first === 0 }), button("On", go(data.last), "", { disabled: data.last === data.total })),
    h("input.strip", { type: "range", min: 0, max: data.total - 1, value: data.first, tabindex: 0, "data-keep": "strip", "aria-label": "Place in the corpus", onchange: (event) => set({ at: event.target.value }) }),
    h("div.passage", { tabindex: 0, dir: "auto", role: "group", "data-keep": "passage", "aria-label": "The text. Arrow keys choose a word, and Enter searches for it.", onkeydown }, pieces),
  ];
}

export const CONTEXTS = {
  hide: ["start", "position", "line"],
  cells: {
    document: (name, row) => h("span.name", { title: `${name}, line ${row.line}` }, name),
    match: (text, row) => readerLink(text, row.position - 25),
  },
};

export function documents(answer, panel) {
  const { starts, metadata } = answer.data;
  const keys = Object.keys(open.groups).filter((key) => key !== "group" && open.groups[key].length < open.documents).slice(0, 3);
  const change = async (body) => {
    const about = await work("groups", body, panel.status).done;
    if (about) opened(about);
  };
  const cells = {
    document: (name, _, r) => readerLink(name, starts[r]),
    "your group": (_, row, r) => h("input.small", {
      value: metadata[r].group ?? "", "aria-label": `Group of ${row.document}`, disabled: Boolean(current().where), tabindex: 0, "data-keep": `group${r}`,
      onchange: (event) => change({ key: "group", values: { [r]: event.target.value } }),
    }),
  };
  const { columns, rows } = answer.table;
  const wider = {
    ...answer.table,
    columns: [columns[0], "your group", ...keys.map((key) => `${key} `), ...columns.slice(1)],
    rows: rows.map((row, r) => [row[0], "", ...keys.map((key) => String(metadata[r][key] ?? "")), ...row.slice(1)]),
  };
  const pattern = h("input", { placeholder: "{author}-{title}", required: true, id: "pattern", style: "width: 14rem" });
  const onsubmit = (event) => { event.preventDefault(); change({ pattern: pattern.value }); };
  Object.assign(panel.about, { cells, hide: ["words_seen_once", "type_token_ratio", "sentences"] });
  return panel.usual({ table: wider }).then((content) => [
    h("form.controls", { onsubmit }, h("div.control", {}, h("span", {}, h("label", { for: "pattern" }, "Metadata from the names"), define("pattern")), pattern), h("button", {}, "Apply")),
    content]);
}

const reading = (lines) => [h("h3", {}, "How to read it"), h("ul.reading", {}, lines.map((line) => h("li", {}, line)))];
const list = (text) => (text ? text.split(",") : []);

export async function measures(answer, panel) {
  const pick = ({ label }) => label && current().points !== "documents" && search(exactly(label));
  return [h("div.beside", {}, h("div", {}, await chart(answer.figure, panel, pick)), h("div", {}, reading(answer.data.reading))), asTable(answer, panel.title)];
}

export async function scatter(answer, panel) {
  const settings = current();
  const points = records(answer.table);
  const [added, removed] = [list(settings.add), list(settings.remove)];
  const chosen = points.find((point) => point.label === settings.point);
  const terms = points[0].kind === "term";
  const pick = ({ label, kind }) => label && set({ point: label, ...(["term", "word"].includes(kind) && { q: exactly(label) }) });
  const change = (add, remove) => set({ add: [...new Set(add)].join(",") || null, remove: remove.join(",") || null });
  const add = (words) => change([...added, ...words], removed.filter((word) => !words.includes(word)));
  const nearby = async (point) => {
    const found = await work("views/nearby", { ...panel.settings(), point }, panel.status).done;
    if (found) add(found.table.rows.flat().map(exactly));
  };
  const more = h("input.small", { "aria-label": "Term to add", placeholder: "Add a term", required: true });
  const item = (point) => h(`li${added.includes(point.label) ? ".added" : ""}`, {},
    button(point.label, () => pick(point), ".word"),
    point.kind === "term" && [h("span.gap"),
      button("Nearby", () => nearby(point.label), ".quiet", { "aria-label": `Add terms nearby ${point.label}` }),
      button("Remove", () => change(added.filter((word) => word !== point.label), [...removed, point.label]), ".quiet", { "aria-label": `Remove ${point.label}` })]);
  const neighbour = (near) => h("li", {}, button(near.label, () => pick({ ...chosen, label: near.label }), ".word"),
    h("span.note", {}, ` ${shown(near.distance)}; no. ${near.rank_in_picture} as drawn`));
  return [
    h("div.beside", {},
      h("div", {}, await chart(answer.figure, panel, pick),
        h("p.note", {}, `Scroll to zoom, drag to ${answer.figure.params ? "turn" : "move"}, and click a point for its true neighbours.`),
        h("form.row", { onsubmit: (event) => { event.preventDefault(); add([more.value.trim()]); } },
          h("h3", {}, terms ? "Terms" : "Points"), h("span.gap"),
          terms && [more, h("button", {}, "Add")], added.length + removed.length > 0 && button("Reset", () => change([], []), ".quiet")),
        h("ul.points", {}, [...points].sort((a, b) => added.includes(b.label) - added.includes(a.label)).slice(0, 300).map(item))),
      h("div", {},
        chosen && [
          h("h3", {}, `Nearest to ${chosen.label} in the data`, define("rank_in_picture")),
          h("ol.reading.near", {}, answer.data.neighbours.map(neighbour)),
          ["term", "word"].includes(chosen.kind) && h("p", {}, h("a", { href: to("contexts") }, "Read its passages"))],
        reading(answer.data.reading))),
    asTable(answer, panel.title),
  ];
}
