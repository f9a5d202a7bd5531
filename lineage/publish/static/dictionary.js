"use strict";
(() => {
  const mostShown = 50;
  const root = new URL(".", document.currentScript.src);
  const box = document.getElementById("search");
  const results = document.getElementById("results");
  const page = document.querySelector("main");
  const fold = (text) => text.toLowerCase().normalize("NFD").replace(/[\u0300-\u036f]/g, "");

  // The index is loaded once somebody turns to the search, since it may be large.
  let loading;
  const load = () => loading ??= new Promise((resolve, reject) => {
    const script = document.createElement("script");
    script.src = new URL("search-index.js", root);
    script.onload = () => resolve(window.searchIndex.flatMap(entriesOf));
    script.onerror = reject;
    document.head.append(script);
  });

  function entriesOf([href, name, place, kind, text, ...columns]) {
    const entry = (name, place, kind, text, column) =>
      ({ href, name, place, kind, text, column, folded: fold(name), where: fold(place), about: fold(text) });
    const entries = [entry(name, place, kind, text, false)];
    const table = place ? `${place}.${name}` : name;
    for (let i = 0; i < columns.length; i += 2) entries.push(entry(columns[i], table, "column", columns[i + 1], true));
    return entries;
  }

  // Every word must be found, and one of them elsewhere than in the place: a table's name alone
  // does not find each of its columns.
  function score(entry, words, whole) {
    const named = whole.endsWith(entry.folded) && `.${entry.where}.${entry.folded}`.endsWith(`.${whole}`);
    if (named) return 1000 - entry.column;
    let sum = 0;
    for (const word of words) {
      const at = entry.folded.indexOf(word);
      if (at >= 0) sum += entry.folded === word ? 16 : at === 0 ? 8 : 6;
      else if (entry.about.includes(word)) sum += 2;
      else if (!entry.where.includes(word)) return 0;
    }
    return sum && sum + !entry.column;
  }

  function element(tag, text) {
    const made = document.createElement(tag);
    made.textContent = text;
    return made;
  }

  function linkTo(entry) {
    const link = document.createElement("a");
    link.href = new URL(entry.href + (entry.column ? "#c-" + encodeURIComponent(entry.name) : ""), root);
    link.append(element("strong", entry.name), element("small", entry.kind + (entry.place && " in " + entry.place)));
    if (entry.text) link.append(element("span", entry.text));
    return link;
  }

  function status(text) {
    const line = element("p", text);
    line.setAttribute("role", "status");
    return line;
  }

  async function search() {
    const asked = box.value;
    const whole = fold(asked.trim());
    const entries = whole && await load().catch(() => null);
    if (asked !== box.value) return;
    results.hidden = !whole;
    page.hidden = !!whole;
    if (!entries) return results.replaceChildren(status("The file search-index.js could not be loaded."));
    const words = whole.split(/[\s.]+/).filter(Boolean);
    const hits = [];
    for (const entry of entries) if ((entry.score = score(entry, words, whole))) hits.push(entry);
    hits.sort((a, b) => b.score - a.score || a.name.length - b.name.length);
    const count = hits.length > mostShown ? `The best ${mostShown} of ${hits.length} results`
      : hits.length === 1 ? "1 result" : `${hits.length || "No"} results`;
    results.replaceChildren(status(count), ...hits.slice(0, mostShown).map(linkTo));
    scrollTo(0, 0);
  }

  function close() {
    box.value = "";
    results.hidden = true;
    page.hidden = false;
  }

  box.hidden = false;
  box.addEventListener("focus", () => load().catch(() => {}));
  box.addEventListener("input", search);
  // The result may lie on this very page.
  results.addEventListener("click", (event) => {
    if (event.target.closest("a") && !event.ctrlKey && !event.metaKey) close();
  });
  document.addEventListener("keydown", async (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (event.key === "/" && event.target !== box) {
      event.preventDefault();
      box.focus();
    } else if (event.key === "Escape") {
      close();
    } else if (event.key === "Enter" && event.target === box && !event.isComposing) {
      await search();
      if (!results.hidden) results.querySelector("a")?.click();
    } else if (step && !results.hidden) {
      event.preventDefault();
      const stops = [box, ...results.querySelectorAll("a")];
      stops[stops.indexOf(document.activeElement) + step]?.focus();
    }
  });

  // A picture that is wider than the page is made to fit, and a button shows it at its full size.
  for (const figure of document.querySelectorAll("figure")) {
    if (figure.scrollWidth <= figure.clientWidth) continue;
    const button = element("button", "");
    const toggle = () => {
      button.textContent = figure.classList.toggle("fitted") ? "Full size" : "Fit to page";
      const frame = figure.getBoundingClientRect();
      const start = (figure.querySelector(".start") ?? figure.querySelector(".node")).getBoundingClientRect();
      figure.scrollBy(start.x - frame.x + (start.width - frame.width) / 2,
        start.y - frame.y + (start.height - frame.height) / 2);
    };
    button.addEventListener("click", toggle);
    figure.after(button);
    toggle();
  }
})();
