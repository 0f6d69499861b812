// Adds search, the choice of theme and a copy button. The pages can be read without any of them.
"use strict";

const html = document.documentElement;
const RESULTS_SHOWN = 50;

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

// A browser may deny storage to a page in a folder. The theme then lasts for one page.
function withStorage(use) {
  try {
    use(localStorage);
  } catch {}
}

function setUpTheme(button) {
  button.hidden = false;
  button.addEventListener("click", () => {
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    html.dataset.theme = (html.dataset.theme ?? system) === "dark" ? "light" : "dark";
    withStorage((storage) => storage.setItem("reference-theme", html.dataset.theme));
  });
}

function setUpCopying(example) {
  const button = element("button", { type: "button" }, "Copy");
  button.addEventListener("click", async () => {
    const code = example.querySelector("code");
    try {
      await navigator.clipboard.writeText(code.textContent);
      button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(code);
      button.textContent = "Selected";
    }
    setTimeout(() => (button.textContent = "Copy"), 1500);
  });
  example.append(button);
}

// Letter case and separators do not count, so that `agent stream` finds `agent_stream` and `AgentStream`.
function folded(text) {
  return text.normalize("NFKC").toLowerCase().replace(/[\s._:/-]+/g, "");
}

// Returns the entries that have every word of the query. Names rank above fields, and fields above descriptions.
function find(query) {
  const whole = folded(query);
  const words = query.split(/\s+/).map(folded).filter(Boolean);
  const found = [];
  for (const [name, kind, url, summary, fields] of whole ? window.searchIndex : []) {
    const own = folded(name);
    const field = fields.find((each) => folded(each) === whole) ?? fields.find((each) => folded(each).includes(whole));
    const all = [name, summary, ...fields].map(folded).join(" ");
    const rank = [
      name === query.trim(),
      own === whole,
      own.startsWith(whole),
      words.every((word) => own.includes(word)),
      field !== undefined,
      words.every((word) => all.includes(word)),
    ].indexOf(true);
    const note = rank >= 4 && field ? `Has ${field}. ${summary}` : summary;
    if (rank >= 0) found.push({ name, kind, url, rank, note: note.replaceAll("`", "") });
  }
  return found.sort((a, b) => a.rank - b.rank || a.name.length - b.name.length);
}

function setUpSearch(search) {
  const [input, popup, list, status] = ["input", ".popup", "#results", "[role=status]"].map((selector) =>
    search.querySelector(selector),
  );
  let chosen = 0;

  function setOpen(open) {
    popup.hidden = !open;
    input.setAttribute("aria-expanded", open);
  }

  function choose(index) {
    const options = [...list.children];
    chosen = (index + options.length) % options.length;
    options.forEach((option, each) => option.setAttribute("aria-selected", each === chosen));
    input.setAttribute("aria-activedescendant", options[chosen]?.id ?? "");
    options[chosen]?.scrollIntoView({ block: "nearest" });
  }

  function show() {
    if (!window.searchIndex) return;
    const found = find(input.value);
    const options = found.slice(0, RESULTS_SHOWN).map(({ name, kind, url, note }, index) =>
      element(
        "a",
        { id: `result-${index}`, role: "option", href: html.dataset.root + url, tabIndex: -1 },
        element("span", { className: "name" }, name),
        element("small", {}, kind),
        element("span", { className: "muted" }, note),
      ),
    );
    list.replaceChildren(...options);
    const count = found.length > RESULTS_SHOWN ? `The best ${RESULTS_SHOWN} of ${found.length}` : found.length;
    status.textContent = found.length ? `${count} ${found.length === 1 ? "result" : "results"}` : "Nothing found";
    setOpen(input.value.trim() !== "");
    choose(0);
  }

  search.hidden = false;
  document.head.append(element("script", { src: `${html.dataset.root}search-index.js`, onload: show }));
  input.addEventListener("input", show);
  input.addEventListener("focus", show);
  input.addEventListener("keydown", (event) => {
    if (event.isComposing || popup.hidden) return;
    if (event.key === "ArrowDown") choose(chosen + 1);
    else if (event.key === "ArrowUp") choose(chosen - 1);
    else if (event.key === "Enter") list.children[chosen]?.click();
    else if (event.key === "Escape") setOpen(false);
    else return;
    event.preventDefault();
  });
  // Without this, pressing on a result would take the focus and close the list before the click.
  popup.addEventListener("mousedown", (event) => event.preventDefault());
  input.addEventListener("blur", () => setOpen(false));
  document.addEventListener("keydown", (event) => {
    const isShortcut = event.ctrlKey || event.metaKey ? event.key === "k" : event.key === "/";
    if (isShortcut && event.target !== input) {
      event.preventDefault();
      input.focus();
      input.select();
    }
  });
}

// This runs before the page is drawn, so that it never flashes in the other theme.
withStorage((storage) => {
  const theme = storage.getItem("reference-theme");
  if (theme) html.dataset.theme = theme;
});

document.addEventListener("DOMContentLoaded", () => {
  setUpTheme(document.querySelector(".theme"));
  setUpSearch(document.querySelector(".search"));
  document.querySelectorAll(".example").forEach(setUpCopying);
  const here = document.querySelector(".aside [aria-current]");
  if (here) here.parentElement.scrollTop = here.offsetTop - here.parentElement.clientHeight / 2;
});
