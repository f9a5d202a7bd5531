// Suggestions under a search box, and the figures that come after their page.

async function fetchMarkup(address, signal) {
  const response = await fetch(address, { signal });
  if (!response.ok || response.redirected) throw new Error(`the server answered ${response.status}`);
  return new DOMParser().parseFromString(await response.text(), "text/html");
}

async function loadLater(stand) {
  const link = stand.firstElementChild;
  stand.replaceChildren("Counting…");
  stand.classList.add("waiting");
  try {
    const page = await fetchMarkup(stand.dataset.later);
    stand.closest("#later").replaceChildren(...page.getElementById("later").childNodes);
  } catch {
    stand.classList.remove("waiting");
    stand.replaceChildren("That could not be loaded. ", link);
  }
}

const PAUSE = 90;

/** Makes a search box a combobox. Enter searches as ever, unless an arrow has chosen a suggestion. */
function suggest(box, number) {
  const list = Object.assign(document.createElement("div"), { className: "suggestions", id: `suggestions-${number}`, hidden: true });
  Object.assign(list, { role: "listbox", ariaLabel: "Suggestions" });
  Object.assign(box, { role: "combobox", ariaAutoComplete: "list", ariaExpanded: false });
  box.setAttribute("aria-controls", list.id);
  box.after(list);
  let timer, request, chosen = -1;

  function choose(index) {
    chosen = index;
    [...list.children].forEach((option, i) => { option.ariaSelected = i === index; });
    if (index < 0) box.removeAttribute("aria-activedescendant");
    else box.setAttribute("aria-activedescendant", list.children[index].id);
  }

  function show(options) {
    options.forEach((option, i) => {
      const href = new URL(option.getAttribute("href"), new URL(box.dataset.suggest, location.href));
      Object.assign(option, { id: `${list.id}-${i}`, tabIndex: -1, href });
    });
    list.replaceChildren(...options);
    list.hidden = !options.length;
    box.ariaExpanded = !list.hidden;
    choose(-1);
  }

  function forget() {
    clearTimeout(timer);
    request?.abort();
  }

  function close() {
    forget();
    show([]);
  }

  async function ask() {
    const address = new URL(box.dataset.suggest, location.href), { signal } = (request = new AbortController());
    address.searchParams.set("q", box.value);
    const page = await fetchMarkup(address, signal).catch(() => null);
    if (!signal.aborted) show([...(page?.querySelectorAll("[role=option]") ?? [])]);
  }

  box.addEventListener("input", () => {
    forget();
    choose(-1);
    if (box.value.trim()) timer = setTimeout(ask, PAUSE);
    else close();
  });
  box.addEventListener("keydown", (event) => {
    if (list.hidden || event.isComposing) return;
    const places = list.children.length + 1, step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step && event.key !== "Escape") return;
    event.preventDefault();
    forget(); // a late answer must not change the list under the arrows
    if (step) choose(((chosen + 1 + step + places) % places) - 1);
    else close();
  });
  box.form.addEventListener("submit", (event) => {
    if (chosen < 0) return;
    event.preventDefault();
    list.children[chosen].click();
  });
  box.addEventListener("blur", close);
  list.addEventListener("mousedown", (event) => event.preventDefault()); // or the box would lose the focus first
}

// A file that was previewed stays chosen, although the answer brings a new form.
let chosenFiles;
document.addEventListener("submit", ({ target, submitter }) => {
  chosenFiles = submitter?.value === "preview" ? target.querySelector("[type=file]")?.files : null;
});
document.addEventListener("answered", () => {
  if (chosenFiles) document.querySelector("[type=file]").files = chosenFiles;
});

document.querySelectorAll("[data-later]").forEach(loadLater);
document.querySelectorAll("[data-suggest]").forEach(suggest);
