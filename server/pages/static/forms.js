// Forms are sent from here, so that one that is refused stays as it was typed, secrets included.
// What is typed and not saved is kept for the tab, with the version that it was typed over.

const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);

// A field of a form hides the form's own property of that name, hence getAttribute.
const isOurs = (form) => form?.getAttribute("method") === "post" && !/^(\.\.\/)*sign(in|out)/.test(form.getAttribute("action") ?? "");
const ourForms = () => all("main form").filter(isOurs);
const controlsOf = (form) => all("input[name], textarea[name], select[name], button[name]").filter((control) => control.form === form);
const isVersion = ({ name, type }) => type === "hidden" && /^(version$|was$|was:)/.test(name);
const isSecret = (field) => field.type === "password" || field.name === "url" || "secret" in field.dataset;
const ticks = ({ type }) => type === "checkbox" || type === "radio";
const fieldsOf = (form) => controlsOf(form).filter((field) => isVersion(field) || !["hidden", "submit", "button", "file"].includes(field.type));

/** Tells a form from the others of its page: by what it can do, and to what. */
function identity(form) {
  const telling = controlsOf(form).filter((control) => !isVersion(control) && control.name !== "once" && (control.type === "hidden" || control.name === "do"));
  return form.getAttribute("id") ?? telling.map(({ name, value }) => `${name}=${value}`).join("&");
}

function isChanged(field) {
  if (!field.options) return ticks(field) ? field.checked !== field.defaultChecked : field.value !== field.defaultValue;
  const options = [...field.options];
  if (field.multiple) return options.some((option) => option.selected !== option.defaultSelected);
  return field.selectedIndex > -1 && field.selectedIndex !== Math.max(options.findLastIndex((option) => option.defaultSelected), 0);
}

const isDirty = (form) => fieldsOf(form).some(isChanged);

function reveal(element) {
  for (let fold = element.closest("details"); fold; fold = fold.parentElement.closest("details")) fold.open = true;
}

/** Returns what a form holds. Of a secret it says only that one was typed, unless secrets is set. */
function read(form, secrets) {
  return fieldsOf(form).map((field) => {
    if (isSecret(field) && !secrets) return { name: field.name, again: isChanged(field) || "again" in field.dataset };
    if (field.options) return { name: field.name, chosen: [...field.selectedOptions].map((option) => option.value) };
    return { name: field.name, value: field.value, checked: field.checked };
  });
}

function write(form, held) {
  const rest = [...held];
  for (const field of fieldsOf(form)) {
    const at = rest.findIndex(({ name, value }) => name === field.name && (!ticks(field) || value === field.value));
    if (at < 0) continue;
    const [{ value, checked, chosen, again }] = rest.splice(at, 1);
    if (again) {
      Object.assign(field, { value: "", required: true, placeholder: "Type it again: it is never kept" }).dataset.again = "";
    } else if (chosen) {
      for (const option of field.options) option.selected = chosen.includes(option.value);
    } else if (ticks(field)) {
      field.checked = checked;
    } else if (value !== undefined) {
      field.value = value;
    }
    if (again || isChanged(field)) reveal(field);
  }
}

/** Turns a box for a time zone into a list that starts at the browser's. */
function listZones(box) {
  const own = new Intl.DateTimeFormat().resolvedOptions().timeZone, chosen = "unset" in box.dataset ? own : box.defaultValue;
  const list = make("select", { name: box.name });
  for (const zone of new Set([own, "", "UTC", chosen, ...Intl.supportedValuesOf("timeZone")])) {
    list.add(new Option(zone === own ? `${zone} (yours)` : zone || box.placeholder, zone, zone === chosen, zone === chosen));
  }
  box.replaceWith(list);
}

// Drafts.

function draftKey(form) {
  const page = new URL(location.href);
  page.searchParams.sort();
  return JSON.stringify(["draft", document.body.dataset.actor, page.pathname + page.search, identity(form)]);
}

/** A browser may have no storage, or no room in it. The form itself is then all that there is. */
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch {
    return null;
  }
}

const forget = (form) => withStorage((drafts) => drafts.removeItem(draftKey(form)));

function remember(form) {
  if (isDirty(form)) withStorage((drafts) => drafts.setItem(draftKey(form), JSON.stringify(read(form))));
  else forget(form);
}

function recall(form) {
  const draft = withStorage((drafts) => JSON.parse(drafts.getItem(draftKey(form))));
  if (!draft) return;
  const opened = read(form);
  write(form, draft);
  if (!isDirty(form) && !draft.some(({ again }) => again)) {
    write(form, opened);
    return forget(form);
  }
  const discard = make("a", { href: "", textContent: "Discard it" });
  discard.dataset.discard = "";
  const note = make("p", { className: "draft", role: "status" });
  note.append("What you typed here is not saved yet. ", discard);
  if (form.offsetHeight > innerHeight) form.prepend(note);
  else form.append(note);
}

// Sending.

const sending = new WeakSet();

/** A form's one-time id lasts until it succeeds. It is kept in the history, so that it outlasts a reload. */
const idOf = (form) => history.state?.ids?.[identity(form)];
const setID = (form, id) => history.replaceState({ ...history.state, ids: { ...history.state?.ids, [identity(form)]: id } }, "");

function request(form, submitter) {
  if (!idOf(form)) setID(form, crypto.getRandomValues(new Uint32Array(4)).join("-"));
  const fields = new FormData(form, submitter);
  fields.set("once", idOf(form));
  const body = form.getAttribute("enctype") === "multipart/form-data" ? fields : new URLSearchParams(fields);
  const address = new URL(submitter?.getAttribute("formaction") ?? form.getAttribute("action") ?? "", location.href);
  return new Request(address, { method: "POST", body, headers: { "Stocktake-Form": "live" }, redirect: "manual" });
}

function showCauses(form, submitter, causes) {
  const focused = causes.map((cause) => {
    const field = fieldsOf(form).find(({ name, type }) => name === cause.dataset.cause && type !== "hidden");
    if (field) {
      (ticks(field) ? field.closest("label") ?? field : field).after(cause);
      field.ariaInvalid = true;
      field.setAttribute("aria-describedby", cause.id);
    } else {
      const menu = submitter?.closest(".menu > div");
      (form.contains(menu) ? menu : form).append(cause);
    }
    reveal(cause);
    return field ?? cause;
  });
  focused[0].focus({ preventScroll: true });
  causes[0].scrollIntoView({ block: causes[0].offsetHeight > innerHeight / 2 ? "start" : "center" });
}

function clearCauses() {
  for (const old of all(".cause, main > .banner.good, [data-of-typed]")) old.remove();
  for (const field of all("[aria-invalid]")) for (const name of ["aria-invalid", "aria-describedby"]) field.removeAttribute(name);
}

/** Shows an answer that has no address of its own, such as a preview or a new token. */
function showAnswer(page, sent, submitter) {
  const keeps = submitter && "keep" in submitter.dataset;
  if (!keeps) forget(sent);
  const typed = new Map(ourForms().filter((form) => (form !== sent || keeps) && isDirty(form)).map((form) => [identity(form), read(form, true)]));
  document.querySelector("main").replaceWith(page.querySelector("main"));
  all("[data-zones]").forEach(listZones);
  for (const form of ourForms()) if (typed.has(identity(form))) write(form, typed.get(identity(form)));
  document.dispatchEvent(new Event("answered"));
  const result = document.getElementById("result");
  if (!result) return;
  result.tabIndex = -1;
  result.focus({ preventScroll: true });
  result.scrollIntoView({ block: result.offsetHeight > innerHeight ? "start" : "nearest" });
}

function go(address) {
  const here = new URL(location.href);
  for (const url of [here, address]) url.searchParams.sort();
  if (address.pathname + address.search !== here.pathname + here.search) return location.assign(address);
  // Going to the same page with a fragment would load nothing.
  if (!address.hash) return location.replace(address);
  history.replaceState(null, "", address);
  location.reload();
}

/** Sends a form, and reports whether the browser is leaving the page. */
async function send(form, submitter) {
  const sent = request(form, submitter);
  let response, text;
  try {
    response = await fetch(sent);
    text = await response.text();
  } catch {
    response = Response.error();
  }
  clearCauses();
  if (response.ok) setID(form, null);
  if (response.status === 204) {
    forget(form);
    go(new URL(response.headers.get("Location"), sent.url));
    return true;
  }
  const page = new DOMParser().parseFromString(text ?? "", "text/html"), causes = all(".cause", page);
  if (response.ok && page.querySelector("main")) showAnswer(page, form, submitter);
  else showCauses(form, submitter, causes.length ? causes : [unanswered(response)]);
  return false;
}

function unanswered({ status, type }) {
  const why = type === "opaqueredirect" ? "You seem to be signed out: sign in in a new tab" : status ? `The server answered ${status}` : "The server did not answer";
  return make("div", { className: "banner bad cause", role: "alert", tabIndex: -1, textContent: `${why}. What you typed is kept, and it is safe to send it again.` });
}

function rest() {
  for (const button of all("[aria-busy]")) button.ariaBusy = null;
}

document.addEventListener("submit", async (event) => {
  const { target: form, submitter } = event;
  if (form.getAttribute("action")?.endsWith("signout")) {
    withStorage((drafts) => Object.keys(drafts).filter((key) => key.startsWith('["draft"')).forEach((key) => drafts.removeItem(key)));
  }
  if (event.defaultPrevented || submitter?.value.endsWith("download")) return;
  if (submitter) submitter.ariaBusy = true;
  if (!isOurs(form)) return;
  event.preventDefault();
  if (sending.has(form)) return;
  sending.add(form);
  if (await send(form, submitter)) return;
  sending.delete(form);
  rest();
});

// The second click of a double one would otherwise land on the form that came with the answer.
document.addEventListener("click", (event) => {
  const button = event.target.closest("button"), discard = event.target.closest("[data-discard]");
  if (event.detail > 1 && button?.type === "submit" && isOurs(button.form)) event.preventDefault();
  if (!discard) return;
  event.preventDefault();
  forget(discard.closest("form"));
  go(new URL(discard.href));
});

for (const change of ["input", "change"]) {
  document.addEventListener(change, ({ target }) => {
    if (!isOurs(target.form)) return;
    // A secret is not asked for again in a way in that is no longer chosen.
    for (const field of all("[data-again]", target.form)) field.required = !field.closest(".way:not(:has([type=radio]:checked))");
    for (const outdated of all("[data-of-typed]", target.form)) outdated.remove();
    remember(target.form);
  });
}

addEventListener("pageshow", ({ persisted }) => {
  rest();
  if (persisted && ourForms().some((form) => sending.has(form))) location.reload();
});

all("[data-zones]").forEach(listZones);
ourForms().forEach(recall);
