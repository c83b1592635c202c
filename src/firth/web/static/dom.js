// Building elements. Strings only ever become text nodes, so a user's text is never markup.

export function h(tag, properties = {}, ...children) {
  const [name, ...classes] = tag.split(".");
  const element = document.createElement(name);
  element.classList.add(...classes);
  for (const [key, value] of Object.entries(properties)) {
    if (key.startsWith("on") || key === "value" || key === "checked") element[key] = value;
    else if (key === "style") element.style.cssText = value;
    else if (value !== false && value != null) element.setAttribute(key, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export const button = (label, onclick, kind = "", more = {}) =>
  h(`button${kind}`, { type: "button", onclick, ...more }, label);

export const spaced = (name) => name.replaceAll("_", " ");

export function shown(value) {
  if (value == null) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (Array.isArray(value)) return value.map(shown).join(", ");
  if (typeof value !== "number") return value;
  if (Number.isInteger(value) || Math.abs(value) >= 100) return value.toLocaleString("en", { maximumFractionDigits: 0 });
  return value !== 0 && Math.abs(value) < 1e-4 ? value.toExponential(1) : String(Number(value.toPrecision(3)));
}

export function save(blob, name) {
  const link = h("a", { href: URL.createObjectURL(blob), download: name });
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), 60_000);
}

export function dialog(title, ...content) {
  const box = h("dialog", { "aria-label": title, onclose: () => box.remove() },
    h("div.heading", {}, h("h2", {}, title), button("Close", () => box.close(), ".quiet")), content);
  document.body.append(box);
  box.showModal();
  return box;
}

const glossary = await (await fetch("/static/glossary.json")).json();

/** A button that shows a term's definition beside itself, if the term has one. */
export function define(term) {
  const box = document.getElementById("definition");
  return Object.hasOwn(glossary, term) && button("?", (event) => {
    event.preventDefault();
    const place = event.target.getBoundingClientRect();
    box.hidePopover();
    event.target.closest("dialog, body").append(box);
    fill(box, glossary[term]).showPopover();
    box.style.top = `${Math.min(place.bottom + 6, innerHeight - box.offsetHeight - 8)}px`;
    box.style.left = `${Math.max(8, Math.min(place.left - 40, innerWidth - box.offsetWidth - 8))}px`;
  }, ".define", { "aria-label": `${spaced(term)}: ${glossary[term]}` });
}
