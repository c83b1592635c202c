// One view on a page: its controls, its result, and the ways to take that result away.
import { work } from "./api.js";
import { control } from "./controls.js";
import { button, define, dialog, fill, h, save } from "./dom.js";
import { asTable, chart, table } from "./drawing.js";
import { current, open, set } from "./state.js";

async function usual(answer, panel) {
  const { table: rows, figure } = answer;
  if (figure) return [await chart(figure, panel), asTable(answer, panel.title, panel.about)];
  const more = rows.total > rows.rows.length && "top" in open.views[panel.about.view] && !panel.about.fixed?.top;
  return [
    rows.rows.length > 0 ? table(rows, panel.title, panel.about) : !rows.note && h("p.note", {}, "Nothing was found."),
    more && button(`Show more of the ${rows.total.toLocaleString("en")}`, () => set({ top: Math.min(rows.rows.length * 3, 20000) }, { typing: true }), ".quiet"),
    rows.note && h("p.note", {}, rows.note),
  ];
}

/** `about` has the view and title, and may have controls, fixed settings, a `draw`, and `manual`. */
export class Panel {
  constructor(about) {
    Object.assign(this, { about, title: about.title, views: [], usual: (answer) => usual(answer, this) });
    this.controls = Object.entries(about.controls ?? {}).map(([name, own]) => control(about.view, name, own));
    [this.heading, this.status, this.body, this.actions] = [h("span", {}, about.title), h("div"), h("div.body"), h("div.actions")];
    this.element = h(`section.panel.${about.size ?? "whole"}`, { "data-view": about.view, "aria-label": about.title, "data-searches": "q" in open.views[about.view] },
      h("div.heading", {}, h("div.title", {}, h("h2", {}, this.heading), define(about.term)), this.actions),
      this.controls.length > 0 && h("div.controls", {}, this.controls.map(({ element }) => element)),
      this.status, this.body);
  }

  settings() {
    const all = { ...current(), ...this.about.fixed };
    return Object.fromEntries(Object.entries(all).filter(([name]) => name === "where" || name in open.views[this.about.view]));
  }

  /** Ask again if anything that the view depends on has changed. */
  refresh() {
    this.controls.forEach(({ update }) => update());
    const key = JSON.stringify([open.version, this.settings()]);
    if (key === this.key) return;
    this.key = key;
    if (!this.about.manual) return this.load();
    this.close();
    fill(this.actions);
    fill(this.body, button(this.about.manual, () => this.load(), ".primary"));
  }

  async load() {
    this.job?.cancel();
    const job = (this.job = work(`views/${this.about.view}`, this.settings(), this.status));
    this.element.setAttribute("aria-busy", "true");
    const answer = await job.done;
    if (job !== this.job) return;
    const old = this.views.length;
    const content = answer && await (this.about.draw ?? this.usual)(answer, this);
    if (job !== this.job) return;
    this.element.removeAttribute("aria-busy");
    this.body.classList.toggle("stale", !answer && !this.about.manual);
    if (!answer) return;
    const focused = this.body.contains(document.activeElement) && document.activeElement.textContent;
    const kept = document.activeElement.dataset.keep;
    this.views.splice(0, old).forEach((view) => view.finalize());
    fill(this.body, content);
    if (focused !== false) {
      const same = [...this.body.querySelectorAll("button, a, [tabindex]")].find((e) => (kept ? e.dataset.keep === kept : e.textContent === focused));
      (same ?? Object.assign(this.body, { tabIndex: -1 })).focus({ preventScroll: true });
    }
    this.heading.textContent = answer.data?.title ?? (answer.data?.query ? `${this.title}: ${answer.data.query}` : this.title);
    fill(this.actions, [...(answer.figure ? ["png", "svg"] : []), "csv"].map((format) =>
      button(format.toUpperCase(), () => this.export(format), ".quiet", { "aria-label": `Save ${this.title} as ${format.toUpperCase()}` })),
    button("Code", () => showCode(answer), ".quiet", { "aria-label": `Code for ${this.title}` }));
  }

  async export(format) {
    const blob = await work(`views/${this.about.view}/${format}`, this.settings(), this.status, (response) => response.blob()).done;
    if (blob) save(blob, `${this.about.view}.${format}`);
  }

  close() {
    this.job?.cancel();
    this.job = null;
    this.element.removeAttribute("aria-busy");
    this.views.splice(0).forEach((view) => view.finalize());
  }
}

function showCode({ python, command }) {
  const block = (title, code) => [
    h("div.heading", {}, h("h3", {}, title), button(`Copy the ${title}`, () => navigator.clipboard.writeText(code), ".quiet")),
    h("pre", { tabindex: 0 }, code)];
  const files = [["project.firth", "Save project writes project.firth."], ["stop-words.txt", "The Stop words window saves stop-words.txt."]];
  dialog("The same result, in code", block("Python", python), block("command", command),
    files.map(([name, note]) => python.includes(name) && h("p.note", {}, note)));
}
