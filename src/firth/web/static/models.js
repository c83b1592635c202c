// The models' views that are more than a table or a chart.
import { work } from "./api.js";
import { control } from "./controls.js";
import { button, define, fill, h, shown } from "./dom.js";
import { asTable, chart, records, table } from "./drawing.js";
import { current, open, opened, set } from "./state.js";

const percent = (share) => `${shown(100 * share)}%`;

/** The strip that says which model is open, and trains another. */
export function trainer(role, absent, settings) {
  const controls = Object.entries(settings).map(([name, own]) => control("train", name, own));
  const [status, about] = [h("div"), h("p.note")];
  const start = button("Train on this corpus", async () => {
    start.disabled = true;
    const after = await work("train", { ...current(), role }, status).done;
    start.disabled = false;
    if (after) opened(after);
  });
  return {
    element: h("section.panel.whole.trainer", { "aria-label": "Training" }, h("div.controls", {}, controls.map(({ element }) => element), start, about), status),
    refresh() {
      controls.forEach(({ update }) => update());
      start.hidden = !open.documents;
      start.classList.toggle("primary", !open.models[role] && role !== "speller");
      fill(about, open.models[role] ?? absent);
    },
    close() {},
  };
}

export const complete = ({ table: rows }) => h("div.chips", {}, records(rows).map((row) =>
  button([row.completion, h("small", {}, percent(row.probability))], () => {
    set({ typed: `${row.text.trimEnd()} ` });
    document.getElementById("complete-typed").focus();
  })));

export function surprise({ table: steps, data }) {
  const detail = h("div");
  const words = data.words.map((word, i) => button(word.word, () => choose(i), ".surprise",
    { style: `--share: ${Math.min(word.bits ?? 20, 20) / 20}`, title: `${shown(word.bits ?? "infinite")} bits` }));
  function choose(i) {
    const word = data.words[i];
    words.forEach((element, k) => element.setAttribute("aria-pressed", k === i));
    fill(detail,
      h("p", {}, h("b", {}, `P(${word.word} | ${word.context}) = ${shown(word.probability)}`), `, a surprise of ${shown(word.bits ?? "infinitely many")} bits. `, word.unknown && "The model has never seen this word."),
      table({ ...steps, rows: steps.rows.filter((row) => row[0] === i + 1) }, "Arithmetic", { hide: ["position"] }),
      h("p.note", {}, data.each_step));
  }
  if (words.length > 0) choose(Math.min(1, words.length - 1));
  return [h("p.sentence", {}, words), h("p.note", {}, `The stronger the colour, the greater the surprise. Perplexity ${shown(data.perplexity ?? "infinite")}`, define("perplexity")), detail];
}

export const generate = ({ table: rows, data }) => [
  h("ul.sentences", {}, rows.rows.map(([sentence]) => h("li", {}, sentence))),
  h("div.row", {}, button("Write others", () => set({ seed: Number(current().seed ?? 1) + 1 })), h("span.note", {}, `Written by a model of order ${data.order}.`))];

export function autocorrect(answer, panel) {
  const letters = [...answer.data.text];
  let at = 0;
  const pieces = answer.data.findings.flatMap((found) => {
    const before = letters.slice(at, found.start).join("");
    at = found.end;
    const into = found.correction ?? found.suggestions[0]?.word ?? found.typed;
    return [before, button(found.correction ? [h("del", {}, found.typed), " ", h("ins", {}, found.correction)] : h("u", {}, found.typed),
      () => set({ source: found.typed, into }), ".word")];
  });
  return [h("p.passage", { "aria-live": "polite" }, pieces, letters.slice(at).join("")),
    answer.table.rows.length > 0 ? table(answer.table, panel.title) : h("p.note", {}, "No errors were found.")];
}

export const edits = ({ table: rows, data }) => {
  const cell = (text) => (text.startsWith("[") ? h("mark", {}, text.slice(1, -1)) : text);
  const cells = Object.fromEntries(rows.columns.map((name) => [name, cell]));
  return [h("div.edits", {}, table(rows, "Edit table", { cells })),
    h("p.note", {}, `Distance ${data.distance}. Each cell is the fewest edits between the two beginnings, and the cheapest path is marked.`)];
};

export function tags(answer, panel) {
  const { entities, links } = answer.data;
  return [
    h("p.tagged", {}, records(answer.table).map((word) => button([h("span", {}, word.word), h("small", {}, word.tag)],
      () => set({ number: word.sentence }), word.confidence < 0.8 ? ".word.unsure" : ".word", { title: `${percent(word.confidence)} sure` }))),
    h("p.note", {}, "A dotted tag is under 80% sure. A click shows that sentence's trellis.", define("tag")),
    entities.length > 0 && h("p", {}, h("b", {}, "Names: "), entities.map((entity) => entity.text).join(", ")),
    links.length > 0 && h("p", {}, h("b", {}, "Pronouns, by a rule of thumb: "), links.map((link) => `${link.pronoun} → ${link.entity_by_rule}`).join(", ")),
    asTable(answer, panel.title),
  ];
}

export const chain = async (answer, panel) => [
  await chart(answer.figure, panel),
  h("p", {}, h("b", {}, "A random walk: "), answer.data.walk),
  h("div.row", {}, button("Walk again", () => set({ seed: Number(current().seed ?? 1) + 1 })),
    h("span.note", {}, `Entropy rate ${shown(answer.data.entropy_rate)} bits a letter`, define("entropy_rate"))),
  asTable(answer, panel.title)];

export function game({ table: scores, data }) {
  const guess = (key) => data.over || set({ keys: (current().keys ?? "") + key }, { typing: true });
  const onkeydown = (event) => {
    if ([...event.key].length > 1 || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    guess(event.key);
  };
  const letters = [...data.letters];
  return [
    h("p", {}, "A sentence of your corpus is hidden. Guess it a letter at a time: click the board and type, or use the keys. Below each letter are your guesses, then the model's."),
    h("div.board", { tabindex: 0, role: "group", "aria-label": `Type your guess. So far: ${data.letters}`, "data-keep": "board", onkeydown },
      Array.from({ length: data.length }, (_, i) => h(`span${i === letters.length ? ".next" : ""}`, {},
        h("b", {}, letters[i] === " " ? "␣" : letters[i] ?? "\u00a0"), h("small", {}, data.yours[i] ?? "\u00a0"), h("small", {}, data.model[i] ?? "\u00a0")))),
    h("div.chips", {}, data.alphabet.map((key) => button(key === " " ? "space" : key, () => guess(key), "", { "aria-disabled": String(data.over || data.wrong.includes(key)) }))),
    h("div.row", {}, button("Show the sentence", () => set({ given_up: true }), "", { disabled: data.over }),
      button("New sentence", () => set({ round: Number(current().round ?? 1) + 1, keys: null, given_up: null }))),
    scores.rows.length > 0 && table(scores, "Scores"),
  ];
}

export const cosines = async (answer, panel) => [await panel.usual(answer), h("p", {}, answer.data.reading)];
