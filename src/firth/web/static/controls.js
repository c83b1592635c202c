// An input for one parameter of a view, of the kind that its type calls for.
import { define, fill, h, spaced } from "./dom.js";
import { current, open, set } from "./state.js";

const NAMES = {
  ca: "Correspondence analysis", pca: "Principal components", similarity: "Document similarity", tsne: "t-SNE",
  tfidf: "TF-IDF", mi: "MI", vectors: "word vectors", contextual: "contextual vectors", sgns: "skip-gram",
};

/** `own` may give a label, choices, a placeholder, `lines`, `wide`, `when` and settings to `reset`. */
export function control(view, name, own = {}) {
  const about = open.views[view][name];
  const change = (value, typing) =>
    set({ ...own.reset, [name]: String(value) === String(about.default) ? null : value }, { typing });
  const choices = own.choices ?? (about.choices && (() => about.choices));
  let input;
  if (choices) input = h("select", { onchange: () => change(input.value) });
  else if (about.type === "bool") input = h("input", { type: "checkbox", onchange: () => change(input.checked) });
  else if (about.type === "str") {
    input = h(own.lines ? "textarea" : "input", { rows: own.lines, placeholder: own.placeholder, spellcheck: "false", dir: "auto", maxlength: 20000 });
    input[own.live ? "oninput" : "onchange"] = () => change(input.value, own.live);
  } else {
    input = h("input", { type: "number", min: about.min, max: about.max, step: own.step, placeholder: "auto" });
    input.onchange = () => change(input.value || about.default);
  }
  Object.assign(input, { name, id: `${view}-${name}` });
  const label = h("label", { for: input.id }, own.label ?? spaced(name));
  const element = h(`div.control${own.wide ? ".wide" : ""}${about.type === "bool" ? ".switch" : ""}`, {},
    h("span", {}, label, define(own.term ?? name)), input);

  function update() {
    const settings = current();
    const value = String(settings[name] ?? about.default);
    element.hidden = own.when ? !own.when(settings) : false;
    if (choices) {
      const pairs = choices(settings).map((choice) => (Array.isArray(choice) ? choice : [choice, NAMES[choice] ?? spaced(choice)]));
      if (input.dataset.pairs !== (input.dataset.pairs = JSON.stringify(pairs))) fill(input, pairs.map(([key, text]) => h("option", { value: key }, text)));
      input.value = pairs.some(([key]) => key === value) ? value : pairs[0]?.[0];
    } else if (about.type === "bool") input.checked = value === "true";
    else if (input.value !== value) input.value = value === "0" && about.default === 0 ? "" : value;
  }
  return { element, update };
}
