// Making elements, and saving files. Names only ever enter the page as text.

const data = JSON.parse(document.getElementById("data").textContent);
const byId = (id) => document.getElementById(id);
const whole = (number) => number.toLocaleString("en");
const STATUSES = { learned: "learned it here", knew_it: "knew it already", not_yet: "not yet", unclear: "unclear" };

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function tool(label, act) {
  const button = html("button", { type: "button", class: "tool" }, label);
  button.addEventListener("click", act);
  return button;
}

function save(name, content, type) {
  const href = URL.createObjectURL(new Blob([content], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

function show(title, ...parts) {
  byId("detail-title").replaceChildren(html("bdi", {}, title));
  byId("detail-body").replaceChildren(...parts.flat().filter((part) => part !== null));
  byId("detail").showModal();
  byId("detail").scrollTop = 0;
}

// Without case, accents or punctuation.
const plain = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase().replace(/[\p{P}\s]+/gu, " ");

// Every word must be there, in any order, and "twostep" finds "two-step".
function matcher(query) {
  const words = plain(query).split(" ").filter(Boolean);
  return (text) => {
    const joined = plain(text).replaceAll(" ", "");
    return words.length ? words.every((word) => joined.includes(word)) : text.includes(query.trim());
  };
}
