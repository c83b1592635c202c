// The two things that most views show: a table and a chart.
import { button, define, fill, h, shown, spaced } from "./dom.js";
import { search, set, to } from "./state.js";

const WORDS = new Set(["term", "word", "neighbour", "source", "target"]);
const LISTS = new Set(["words", "distinctive"]);

/** A word as a query for exactly that word. */
export const exactly = (word) => (/^[\p{L}\p{N}\p{M}'. ]+$/u.test(word) ? word : `/${word.replace(/[^\p{L}\p{N}\p{M}]/gu, "\\$&")}/`);
export const wordButton = (word) => button(word, () => search(exactly(word)), ".word");
export const readerLink = (label, at, more) => h("a", { href: to("reader", { at: Math.max(at, 0), ...more }) }, label);
export const records = ({ columns, rows }) => rows.map((row) => Object.fromEntries(columns.map((name, i) => [name, row[i]])));

/** `cells` may draw some columns, and `hide` leaves some out. */
export function table({ columns, rows }, label, { cells = {}, hide = [] } = {}) {
  const kept = [...columns.keys()].filter((i) => !hide.includes(columns[i]));
  const kind = (i) => (rows.some((row) => typeof row[i] === "number") ? "number" : ["left", "match", "right"].includes(columns[i]) ? columns[i] : null);
  const kinds = columns.map((_, i) => kind(i));
  const named = records({ columns, rows });
  const cell = (value, name, r) => {
    if (Object.hasOwn(cells, name)) return cells[name](value, named[r], r);
    if (typeof value !== "string") return shown(value);
    if (LISTS.has(name)) return value.split(", ").filter(Boolean).map((word, i) => [i > 0 && ", ", wordButton(word)]);
    return WORDS.has(name) ? wordButton(value) : value;
  };
  return h("div.scroll", { tabindex: 0, role: "group", "aria-label": label }, h("table", {},
    h("thead", {}, h("tr", {}, kept.map((i) => (columns[i].trim()
      ? h("th", { scope: "col", class: kinds[i] }, spaced(columns[i]), columns[i].length > 1 && define(columns[i]))
      : h("td"))))),
    h("tbody", {}, rows.map((row, r) => h("tr", {}, kept.map((i) =>
      h(columns[i].trim() ? "td" : "th", { class: kinds[i] }, cell(row[i], columns[i], r))))))));
}

export function asTable(answer, label, options) {
  const rows = { ...answer.table, rows: answer.table.rows.slice(0, 500) };
  const details = h("details", { ontoggle: () => details.open && fill(inner, table(rows, label, options)) });
  const inner = h("div");
  return fill(details, h("summary", {}, "Show as a table"), inner);
}

const charts = import("./vega.js");

/** Draw a chart. A click on a word searches for it, and one on a hit opens its passage. */
export async function chart(spec, panel, onPick) {
  await charts;
  const [element, title] = [h("div.figure"), spec.title];
  const fitted = panel.about.fit && { width: Math.max(panel.body.clientWidth - panel.about.fit, 200) }; // less the labels
  const view = await window.drawChart(element, { ...spec, ...fitted, title: undefined, padding: 4, background: "transparent" });
  const picture = element.querySelector("svg");
  picture.setAttribute("role", "img");
  picture.setAttribute("aria-label", `${title.text}. The same is given as a table.`);
  for (const name of ["role", "aria-label", "aria-roledescription"]) element.removeAttribute(name);
  view.addEventListener("click", (_, item) => {
    const datum = item?.datum ?? {};
    if (onPick) onPick(datum);
    else if (datum.position != null) location.assign(to("reader", { at: Math.max(datum.position - 25, 0) }));
    else if (datum.term) search(datum.part == null ? exactly(datum.term) : datum.term);
  });
  if (spec.params?.some((param) => param.name === "turn")) {
    const remember = () => set({ turn: Math.round(view.signal("turn")), tilt: Math.round(view.signal("tilt")) }, { typing: true, silent: true });
    for (const event of ["pointerup", "change"]) element.addEventListener(event, remember);
  }
  panel.views.push(view);
  return [element, title.subtitle.length > 0 && h("p.note", {}, title.subtitle.join(" "))];
}
