// The pages work without this script. It adds the unfolding tree, live progress, local times and
// a graph that moves. All markup comes from the server: nothing here builds any from text.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];

// A menu that scrolls shows the section of this page.
for (const entry of all(".side nav [aria-current]")) {
  const menu = entry.parentElement, from = menu.getBoundingClientRect(), to = entry.getBoundingClientRect();
  menu.scrollBy(to.right - from.right + to.width / 2 + 24, to.bottom - from.bottom + to.height);
}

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

const LEGIBLE = 0.9;
const narrow = matchMedia("(max-width: 600px)");

class Graph {
  constructor(canvas) {
    this.canvas = canvas;
    this.query = location.search;
    canvas.classList.add("live");
    this.fit(LEGIBLE);
    this.listenToPointers();
    this.listenToKeys();
    new ResizeObserver(() => this.show()).observe(canvas);
    // A link within the page, such as the skip link, fires this too.
    addEventListener("popstate", () => location.search === this.query || this.redraw(location.href));
    narrow.addEventListener("change", () => this.redraw(location.href));
    const ready = narrow.matches ? this.redraw(location.href) : Promise.resolve();
    if (location.hash === "#start") ready.then(() => this.enter());
  }

  get svg() { return this.canvas.querySelector("svg"); }

  /** On a narrow screen the boxes are one above another, and move with the page. */
  get stacked() { return this.canvas.classList.contains("stacked"); }

  find(id) { return this.svg.querySelector(`[data-id="${id}"]`); }

  /** Shows the whole picture, or if that would be smaller than least, the part around the start. */
  fit(least = 0) {
    const [width, height] = ["width", "height"].map((name) => Number(this.svg.getAttribute(name)));
    const scale = Math.max(Math.min(this.canvas.clientWidth / width, this.canvas.clientHeight / height, 1.1), least);
    const within = (at, size, room) => (room >= size ? size / 2 : Math.min(Math.max(at, room / 2), size - room / 2));
    const { x, y } = middle(this.svg.querySelector(".node"));
    this.view = { x: within(x, width, this.canvas.clientWidth / scale), y: within(y, height, this.canvas.clientHeight / scale), scale };
    this.show();
  }

  show() {
    if (this.stacked) return;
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

  /** Draws the picture of another address in place, and keeps one box where it is on the screen. */
  async redraw(address, steady = this.svg.querySelector(".node")) {
    const url = new URL(address, location), query = url.search, stacked = narrow.matches, asked = this.asked = {};
    if (stacked) url.searchParams.set("stacked", "on");
    const svg = await load(url).then((page) => {
      if (asked !== this.asked) return null; // a later one has overtaken it
      for (const part of ["#resolved", "#graph-tools"]) document.querySelector(part).replaceWith(page.querySelector(part));
      return page.querySelector("svg.lineage");
    }).catch(() => { if (query !== this.query) location.assign(address); });
    if (!svg) return false;
    const before = steady.getBBox(), turned = stacked !== this.stacked;
    this.query = query;
    this.canvas.classList.toggle("stacked", stacked);
    this.svg.replaceWith(svg);
    const after = this.find(steady.dataset.id)?.getBBox();
    if (turned || !after) this.fit(LEGIBLE);
    else this.pan((before.x - after.x) * this.view.scale, (before.y - after.y) * this.view.scale);
    return true;
  }

  /** Follows a link that shows more or less of the same picture, and puts the focus on what came of it. */
  async change(link) {
    const address = link.getAttribute("href"), box = link.closest(".box")?.querySelector(".node");
    const known = new Set(all(".node", this.svg).map((node) => node.dataset.id));
    if (!await this.redraw(address, box)) return;
    history.pushState(null, "", address);
    if (link.matches("[data-redraw]")) this.fit(LEGIBLE);
    const added = all("a.node", this.svg).find((node) => !known.has(node.dataset.id));
    (added ?? this.find(box?.dataset.id) ?? this.svg.querySelector(".node")).focus({ preventScroll: true });
  }

  enter() { this.svg.querySelector(".node").focus({ preventScroll: !this.stacked && location.hash === "#start" }); }

  /** Returns the nearest box or column that an arrow joins to an element, on the side "from" or "to". */
  beside(element, side) {
    const whole = (end) => (element.matches(".column") ? end : end.closest(".box")?.querySelector(".node") ?? end);
    const ends = new Map(all("[data-id]", this.svg).map((end) => [end.dataset.id, whole(end)]));
    const here = whole(element), near = side === "from" ? "to" : "from";
    const joined = all(".edge", this.svg).filter((edge) => ends.get(edge.dataset[near]) === here).map((edge) => ends.get(edge.dataset[side]));
    return nearest(here, joined) ?? element.closest(".box")?.querySelector(side === "from" ? ".more.up" : ".more.down");
  }

  /** Returns the next box or column straight up (-1) or down (1) from an element. */
  along(element, sign) {
    const here = element.getBBox();
    return nearest(element, all("[data-id]", this.svg).filter((other) => {
      const { x, y } = other.getBBox();
      return Math.abs(x - here.x) < 40 && sign * (y - here.y) > 0;
    }));
  }

  /** Pans just enough to bring an element into sight. */
  reveal(element) {
    const box = element.getBoundingClientRect(), frame = this.canvas.getBoundingClientRect(), pad = 40;
    const shift = (near, far) => Math.max(frame[near] + pad - box[near], 0) + Math.min(frame[far] - pad - box[far], 0);
    this.pan(shift("left", "right"), shift("top", "bottom"));
  }

  /** Marks the arrows of a box, or the whole way that a column's values come and go. */
  highlight(element) {
    const edges = all(".edge", this.svg), near = new Set();
    for (const [here, there] of element ? [["from", "to"], ["to", "from"]] : []) {
      const leaving = Map.groupBy(edges, (edge) => edge.dataset[here]), reached = new Set([element.dataset.id]);
      for (const id of reached) {
        near.add(id);
        for (const edge of leaving.get(id) ?? []) {
          near.add(edge);
          if (element.matches(".column")) reached.add(edge.dataset[there]);
        }
      }
    }
    for (const part of [...edges, ...all(".column", this.svg)]) part.classList.toggle("near", near.has(part.dataset.id ?? part));
  }

  listenToPointers() {
    const { canvas } = this, pointers = new Map();
    let moved = 0;
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0 && !this.stacked) pointers.set(event.pointerId, event);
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
    canvas.addEventListener("pointerover", ({ target }) => this.highlight(target.closest("[data-id]")));
    canvas.closest(".tracing").addEventListener("click", (event) => {
      const link = event.target.closest("a"), byKey = event.detail === 0, inside = canvas.contains(event.target);
      if (inside && !byKey && moved > 5) return event.preventDefault(); // it was a drag
      if (!link || event.ctrlKey || event.metaKey || event.shiftKey) return;
      if (link.matches(".more, .opener, [data-redraw]")) {
        event.preventDefault();
        this.change(link);
      } else if (inside && byKey) {
        event.preventDefault();
        location.assign(`${link.getAttribute("href")}#start`); // so that the next hop starts in the graph
      }
    });
    canvas.addEventListener("wheel", (event) => {
      if (this.stacked || !event.ctrlKey && !event.metaKey && !canvas.contains(document.activeElement)) return; // the page scrolls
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
    const go = (element) => element?.focus({ preventScroll: !this.stacked });
    const onBox = {
      ArrowLeft: (at) => go(this.beside(at, "from")), ArrowRight: (at) => go(this.beside(at, "to")),
      ArrowUp: (at) => go(this.along(at, -1)), ArrowDown: (at) => go(this.along(at, 1)),
      " ": (at) => {
        const opener = at.closest(".box")?.querySelector("a.opener");
        if (opener) this.change(opener);
      },
    };
    const plain = (event) => !event.ctrlKey && !event.metaKey && !event.altKey;
    this.canvas.addEventListener("keydown", (event) => {
      const act = event.target !== this.canvas && !event.shiftKey && onBox[event.key] || !this.stacked && keys[event.key];
      if (!act || !plain(event)) return;
      event.preventDefault();
      act(event.target);
    });
    this.canvas.addEventListener("focus", ({ target }) => {
      if (target === this.canvas || target.matches(":active")) return;
      this.reveal(target);
      this.highlight(target.closest("[data-id]"));
    }, true);
    document.addEventListener("keydown", (event) => {
      if (event.key?.toLowerCase() === "g" && plain(event) && !event.target.closest("input, textarea, select")) this.enter();
    });
    const skip = document.getElementById("to-graph");
    document.querySelector(".skip").after(skip);
    skip.addEventListener("click", (event) => {
      event.preventDefault();
      this.enter();
    });
    for (const button of all("[data-zoom]")) button.addEventListener("click", { in: closer, out: further, fit }[button.dataset.zoom]);
  }
}

function nearest(element, others) {
  const { y } = element.getBBox(), distance = (other) => Math.abs(other.getBBox().y - y);
  return others.filter((other) => other !== element).sort((a, b) => distance(a) - distance(b))[0];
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
all(".tracing .canvas").forEach((canvas) => new Graph(canvas));
for (const system of all(".tree > li > details").slice(0, 5)) system.open = true;
document.querySelector(".side [aria-current]")?.scrollIntoView({ block: "nearest", inline: "center" });
