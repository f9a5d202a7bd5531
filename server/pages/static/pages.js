// The pages work without this script. It adds the unfolding tree, live progress, local times and
// a graph that moves. All markup comes from the server: nothing here builds any from text.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

/** Fetches markup from the server. If the session has ended, the page goes to sign in. */
async function load(address) {
  const response = await fetch(address);
  if (response.redirected) location.reload();
  if (!response.ok || response.redirected) throw new Error(`the server answered ${response.status}`);
  const holder = document.createElement("template");
  holder.innerHTML = await response.text();
  localTimes(holder.content);
  return holder.content;
}

function failure(error) {
  return Object.assign(document.createElement("span"), { className: "faint", textContent: `That could not be loaded: ${error.message}.` });
}

const timeFormat = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

function localTimes(within) {
  for (const time of all("time", within)) {
    const at = new Date(time.dateTime);
    time.textContent = timeFormat.format(at);
    time.title = at.toString();
  }
}

// The tree, and the passes under a run.

document.addEventListener("toggle", async ({ target: branch }) => {
  if (!branch.open || !branch.dataset.load || branch.dataset.loaded) return;
  const list = branch.querySelector("ul");
  try {
    list.replaceChildren(await load(branch.dataset.load));
    branch.dataset.loaded = "yes";
    const only = list.querySelector(":scope > :only-child > details[data-container]");
    if (only) only.open = true;
  } catch (error) {
    list.replaceChildren(failure(error));
  }
}, true);

async function showMore(button) {
  button.disabled = true;
  const more = await load(button.dataset.more).catch(failure);
  const first = more.querySelector("a");
  button.parentElement.replaceWith(more);
  first?.focus();
}

async function unfold(button) {
  const row = button.closest("tr");
  const open = button.ariaExpanded !== "true";
  button.ariaExpanded = open;
  if (!open) return row.nextElementSibling.remove();
  const cell = Object.assign(row.parentElement.insertRow(row.sectionRowIndex + 1), { className: "unfolded" }).insertCell();
  cell.colSpan = row.cells.length;
  cell.append(await load(button.dataset.unfold).catch(failure));
}

async function copy(button) {
  const source = document.getElementById(button.dataset.copy);
  getSelection().selectAllChildren(source);
  // Without TLS there is no clipboard, and the selection is left for the keyboard.
  await navigator.clipboard?.writeText(source.textContent).then(() => { button.textContent = "Copied"; });
}

document.addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  if (target.dataset.more) showMore(target);
  if (target.dataset.unfold) unfold(target);
  if (target.dataset.copy) copy(target);
});

document.addEventListener("keydown", (event) => {
  if (event.key === "Escape") for (const menu of all(".menu[open]")) menu.open = false;
  if (event.key === "/" && !event.target.closest("input, textarea, select")) {
    event.preventDefault();
    document.getElementById("find")?.focus();
  }
});

// Forms.

// Only for a pointer: by keyboard, a list changes at every option on the way.
for (const form of all("[data-submit-on-change]")) {
  let byPointer = false;
  form.addEventListener("pointerdown", () => { byPointer = true; });
  form.addEventListener("keydown", () => { byPointer = false; });
  form.addEventListener("change", () => byPointer && form.requestSubmit());
}

// Live progress: while something runs, the live parts of the page are fetched again.

async function follow() {
  const shown = new Map(), main = document.querySelector("main");
  const markup = (part) => part.innerHTML.replace(/name="once" value="\w+"/g, "");
  for (let pause = 250; main.isConnected && document.querySelector("[data-running]"); pause = Math.min(2 * pause, 1500)) {
    await new Promise((resume) => setTimeout(resume, pause));
    const fresh = document.hidden ? null : await load(location.href).catch(() => null);
    for (const part of fresh ? all("[data-live]") : []) {
      const next = fresh.getElementById(part.id);
      if (!next || markup(next) === (shown.get(part.id) ?? markup(part))) continue;
      shown.set(part.id, markup(next));
      const focused = document.activeElement.id;
      const unfolded = all("[aria-expanded=true]", part).map((button) => button.id);
      const open = all("details[open] > summary", part).map((summary) => summary.textContent);
      for (const summary of all("details > summary", next)) summary.parentElement.open ||= open.includes(summary.textContent);
      part.replaceChildren(...next.childNodes);
      for (const id of unfolded) document.getElementById(id)?.click();
      document.getElementById(focused)?.focus({ preventScroll: true });
    }
  }
}

// The graph. The view is the point at the middle of the canvas, and a scale.

const LEGIBLE = 0.85;

class Graph {
  constructor(canvas) {
    this.canvas = canvas;
    canvas.classList.add("live");
    this.fit(0.6);
    this.listenToPointers();
    this.listenToKeys();
    new ResizeObserver(() => this.show()).observe(canvas);
    addEventListener("popstate", () => location.reload());
  }

  get svg() { return this.canvas.querySelector("svg"); }

  /** Shows the whole picture, or if that would be smaller than least, the part around the start. */
  fit(least = 0) {
    const [width, height] = ["width", "height"].map((name) => Number(this.svg.getAttribute(name)));
    const scale = Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height, 1.1);
    this.view = { x: width / 2, y: height / 2, scale: scale < least ? LEGIBLE : scale };
    const start = this.svg.querySelector(".start");
    if (start && scale < least) {
      const within = (at, size, room) => (room >= size ? size / 2 : Math.min(Math.max(at, room / 2), size - room / 2));
      const { x, y } = middle(start);
      this.view.x = within(x, width, this.canvas.clientWidth / LEGIBLE);
      this.view.y = within(y, height, this.canvas.clientHeight / LEGIBLE);
    }
    this.show();
  }

  show() {
    const { x, y, scale } = this.view;
    const width = this.canvas.clientWidth / scale, height = this.canvas.clientHeight / scale;
    this.svg.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }

  pan(dx, dy) {
    this.view.x -= dx / this.view.scale;
    this.view.y -= dy / this.view.scale;
    this.show();
  }

  /** Zooms about a point, given in pixels from the middle of the canvas. */
  zoom(factor, dx = 0, dy = 0) {
    this.pan(-dx, -dy);
    this.view.scale = Math.min(Math.max(this.view.scale * factor, 0.05), 3);
    this.pan(dx, dy);
  }

  /** Opens a side up, and keeps the start where it is on the screen. */
  async open(address) {
    const page = await load(address).catch(() => location.assign(address));
    if (!page) return;
    const anchor = this.svg.querySelector(".node"), before = middle(anchor);
    const known = new Set(all(".node", this.svg).map((node) => node.dataset.id));
    this.svg.replaceWith(page.querySelector("svg.lineage"));
    for (const part of ["#resolved", "a[download]"]) document.querySelector(part).replaceWith(page.querySelector(part));
    const after = middle(this.svg.querySelector(".node"));
    this.view.x += after.x - before.x;
    this.view.y += after.y - before.y;
    this.show();
    history.pushState(null, "", address);
    all(".node", this.svg).find((node) => !known.has(node.dataset.id))?.focus({ preventScroll: true });
  }

  /** Pans just enough to bring an element into sight. */
  reveal(element) {
    const box = element.getBoundingClientRect(), frame = this.canvas.getBoundingClientRect(), pad = 40;
    const shift = (near, far) => Math.max(frame[near] + pad - box[near], 0) + Math.min(frame[far] - pad - box[far], 0);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  highlight(node) {
    const id = node?.dataset.id;
    for (const edge of all(".edge", this.svg)) edge.classList.toggle("near", edge.dataset.from === id || edge.dataset.to === id);
  }

  listenToPointers() {
    const { canvas } = this, pointers = new Map();
    let moved = 0;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0) pointers.set(event.pointerId, event);
      moved = 0;
    });
    addEventListener("pointermove", (event) => {
      const last = pointers.get(event.pointerId);
      if (!last) return;
      pointers.set(event.pointerId, event);
      const other = [...pointers.values()].find((pointer) => pointer !== event);
      const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
      moved += apart(event, last);
      if (other) this.zoom(apart(event, other) / apart(last, other) || 1);
      else this.pan(event.clientX - last.clientX, event.clientY - last.clientY);
    });
    for (const end of ["pointerup", "pointercancel"]) addEventListener(end, (event) => pointers.delete(event.pointerId));
    canvas.addEventListener("dragstart", (event) => event.preventDefault());
    canvas.addEventListener("pointerover", ({ target }) => this.highlight(target.closest(".node")));
    canvas.addEventListener("click", (event) => {
      const dragged = event.detail > 0 && moved > 5, more = event.target.closest("a.more");
      if (dragged || more) event.preventDefault();
      if (more && !dragged) this.open(more.getAttribute("href"));
    });
    canvas.addEventListener("wheel", (event) => {
      if (!event.ctrlKey && !event.metaKey && !canvas.contains(document.activeElement)) return; // the page scrolls
      event.preventDefault();
      const frame = canvas.getBoundingClientRect();
      this.zoom(Math.exp(-event.deltaY / 400), event.clientX - frame.left - frame.width / 2, event.clientY - frame.top - frame.height / 2);
    }, { passive: false });
  }

  listenToKeys() {
    const step = 60, closer = () => this.zoom(1.25), further = () => this.zoom(0.8), fit = () => this.fit();
    const keys = {
      ArrowLeft: () => this.pan(step, 0), ArrowRight: () => this.pan(-step, 0), ArrowUp: () => this.pan(0, step), ArrowDown: () => this.pan(0, -step),
      "+": closer, "=": closer, "-": further, 0: fit,
    };
    this.canvas.addEventListener("keydown", (event) => {
      if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
      event.preventDefault();
      keys[event.key]();
    });
    this.canvas.addEventListener("focus", ({ target }) => {
      if (target === this.canvas || target.matches(":active")) return;
      this.reveal(target);
      this.highlight(target.closest(".node"));
    }, true);
    for (const button of all("[data-zoom]")) button.addEventListener("click", { in: closer, out: further, fit }[button.dataset.zoom]);
  }
}

function middle(element) {
  const { x, y, width, height } = element.getBBox();
  return { x: x + width / 2, y: y + height / 2 };
}

// A form's answer has taken the place of the page's content.
document.addEventListener("answered", () => {
  localTimes(document);
  follow();
});

localTimes(document);
follow();
all(".canvas").forEach((canvas) => new Graph(canvas));
for (const system of all(".tree > li > details").slice(0, 5)) system.open = true;
document.querySelector(".side [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
