// The frame: navigation, the search box and grouping, and the page that the address names.
import { current, onChange, open, opened, search, set, to } from "./state.js";
import { request, watch } from "./api.js";
import { button, define, fill, h } from "./dom.js";
import { PAGES } from "./pages.js";
import { Panel } from "./panel.js";
import { addTexts, adder, editStopWords, saveProject } from "./project.js";

const $ = (id) => document.getElementById(id);
const pages = Object.assign({}, ...Object.values(PAGES));
const status = h("div.whole");
const links = {};
let [panels, layout, framed] = [[], null, null];

const available = ({ needs = "corpus" }) => (needs === "corpus" ? open.documents > 0 : !needs || needs in open.models);

function welcome() {
  return h("div.welcome", {}, h("h1", {}, "Read a corpus"),
    h("p.lead", {}, "See what is in your texts, which words go together, and which documents are alike. Nothing leaves this machine."),
    open.fault && h("p.error", { role: "alert" }, open.fault), adder());
}

function scope() {
  const groups = Object.entries(open.groups);
  const choice = (name, label, options, reset) => h("label", {}, label,
    h("select", { id: name, onchange: (event) => set({ [name]: event.target.value || null, ...reset }) },
      options.map(([value, text]) => h("option", { value }, text))));
  const some = groups.filter(([, values]) => values.length > 1 && values.length < open.documents);
  return [
    define("query"),
    groups.length > 0 && choice("by", "Group by", [["", "document"], ...groups.map(([key]) => [key, key])]),
    open.documents > 1 && choice("where", "In", [["", "all documents"],
      ...some.flatMap(([key, values]) => values.map((value) => [`${key}=${value}`, `${key}: ${value}`])),
      ...open.names.slice(0, 300).map((name) => [`name=${name}`, name])], { at: null }),
  ];
}

function render() {
  if (!open.views) return;
  const settings = current();
  const page = Object.hasOwn(pages, settings.page) ? settings.page : "overview";
  const [title, listed, trainer] = pages[page];
  document.title = `${title} · firth`;
  for (const [name, link] of Object.entries(links)) Object.assign(link, { href: to(name), ariaCurrent: name === page ? "page" : null });
  if (framed !== (framed = open.version)) {
    fill($("scope"), open.documents > 0 && scope());
    for (const element of document.querySelectorAll("[data-with-texts]")) element.hidden = !open.documents;
    $("search").hidden = !open.documents && !open.models.vectors;
  }
  $("query").value = settings.q ?? "";
  for (const name of ["by", "where"]) if ($(name)) $(name).value = settings[name] ?? "";
  const usable = listed.filter(available);
  const next = JSON.stringify([page, usable.length, open.documents > 0]);
  if (layout !== (layout = next)) {
    panels.forEach((panel) => panel.close());
    panels = [...(trainer && (open.documents || usable.length) ? [trainer()] : []), ...usable.map((about) => new Panel(about))];
    fill($("main"), panels.length > 0 ? [h("h1.unseen", {}, title), status, panels.map((panel) => panel.element)] : welcome());
    scrollTo(0, 0);
  }
  panels.forEach((panel) => panel.refresh());
}

function switchTheme() {
  const root = document.documentElement;
  const dark = (root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light")) === "dark";
  localStorage.setItem("theme", (root.dataset.theme = dark ? "light" : "dark"));
}

async function suggest() {
  const prefix = $("query").value.trim();
  if (!prefix) return current().q && search("");
  if (!open.documents || !/^\p{L}{2,}$/u.test(prefix)) return fill($("suggestions"));
  const answer = await request("views/suggestions", { method: "POST", body: JSON.stringify({ prefix }) }).then((response) => response.json(), () => null);
  fill($("suggestions"), [[`${prefix}*`], ...answer?.table.rows ?? []].map(([value]) => h("option", { value })));
}

if (localStorage.getItem("theme")) document.documentElement.dataset.theme = localStorage.getItem("theme");
fill($("pages"), Object.entries(PAGES).map(([group, members]) => [h("p", {}, group),
  h("ul", {}, Object.entries(members).map(([name, [title]]) => h("li", {}, (links[name] = h("a", { href: `#${name}` }, title)))))]));
const withTexts = { "data-with-texts": true, hidden: true };
fill($("tools"), button("Stop words", editStopWords, "", withTexts), button("Add texts", addTexts, "", withTexts),
  button("Save project", () => saveProject(status), "", withTexts), button("◐", switchTheme, "", { "aria-label": "Switch between light and dark" }));
$("skip").onclick = () => $("main").focus();
$("search").onsubmit = (event) => { event.preventDefault(); search($("query").value.trim()); };
$("query").oninput = suggest;
onChange(render);

fill($("main"), status);
const stop = watch("start", status, () => request("jobs/start", { method: "DELETE" }));
try {
  let about;
  do about = await (await request("state")).json(); while (about.starting);
  opened(about);
  if (about.fault) fill(status, h("p.error", { role: "alert" }, about.fault));
} catch (error) {
  fill($("main"), h("div.welcome", {}, h("h1", {}, "firth"), h("p.error", { role: "alert" }, error.message)));
} finally {
  stop();
}
