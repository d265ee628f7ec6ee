// Sending forms without leaving the page until that has worked, and keeping what was typed in them.
//
// A draft lives in its history entry, so Back, a reload and a duplicated tab all have it. It holds the whole form,
// with the version that it was written against.
"use strict";

const addressOf = (form) => form.getAttribute("action");
const fieldsOf = (form) => [...form.elements].filter((field) => field.name && !field.matches("button"));
const slotOf = (field) => (field.type === "checkbox" ? [`${field.name}?`, "checked"] : [field.name, "value"]);
const drafts = { ...(history.state ?? leftByOriginal()).drafts };
let storing;

// Chromium gives a duplicated tab no history state, given our opener policy, but does copy its session storage.
function leftByOriginal() {
  const last = JSON.parse(sessionStorage.memDrafts ?? "{}");
  return performance.getEntriesByType("navigation")[0].type === "back_forward" && last.at === location.href ? last : {};
}

function store() {
  storing = clearTimeout(storing);
  history.replaceState({ drafts }, "");
  sessionStorage.memDrafts = JSON.stringify({ drafts, at: location.href });
}

function keepDraft(form) {
  const values = {};
  for (const field of fieldsOf(form)) values[slotOf(field)[0]] = field[slotOf(field)[1]];
  drafts[addressOf(form)] = { values, main: form.dataset.draft, unsaved: "unsaved" in form.dataset };
  storing ??= setTimeout(store, 400); // browsers limit how often history may be written
}

function dropDraft(form) {
  delete form.dataset.unsaved;
  delete drafts[addressOf(form)];
  store();
}

function restoreDrafts() {
  for (const [address, { values, main, unsaved }] of Object.entries(drafts)) {
    const form = all("[data-draft]").find((each) => addressOf(each) === address);
    for (const field of form ? fieldsOf(form) : []) {
      const [name, property] = slotOf(field);
      if (name in values) field[property] = values[name];
    }
    form?.toggleAttribute("data-unsaved", unsaved);
    if (!form && unsaved && values[main]) {
      const banner = Object.assign(document.createElement("p"), { className: "banner warn draft" });
      banner.textContent = `You typed this in a form that is no longer here, and it is not saved:\n${values[main]}`;
      document.querySelector("main").prepend(banner);
    }
  }
}

function clearFault(form) {
  (form.fault ?? form.querySelector(":scope > .fault"))?.remove();
}

// Puts an error page's message beside the form, or for a lone button where the notices go.
function showFault(form, page) {
  clearFault(form);
  const fault = (form.fault = Object.assign(document.createElement("div"), { className: "fault", role: "alert" }));
  const message = page?.querySelector(".fault") ?? page?.getElementById("results");
  if (message) {
    const problem = Object.assign(document.createElement("b"), { textContent: message.firstElementChild.textContent });
    fault.append(problem, ...[...message.children].slice(1));
  } else fault.append("The dashboard did not answer. Start mem ui again, then try once more in this tab.");
  if (form.querySelector("input:not([type=hidden], [type=checkbox]), textarea") || fault.querySelector("button")) {
    (form.querySelector(".submit") ?? form).append(fault);
    fault.scrollIntoView({ block: "nearest" });
  } else {
    for (const notice of all(".notice")) notice.remove();
    fault.classList.add("notice");
    document.querySelector("main").prepend(fault);
  }
}

async function post(address, body) {
  try {
    const response = await fetch(address, { method: "POST", body, headers: { "X-No-Redirect": "1" } });
    return { ok: response.ok, next: response.headers.get("location"), page: parse(await response.text()) };
  } catch {
    return null;
  }
}

async function send(form, button) {
  const address = button?.getAttribute("formaction") ?? addressOf(form) ?? location.href;
  root.ariaBusy = true;
  const reply = await post(address, new URLSearchParams(new FormData(form, button)));
  if (reply?.next) return moveOn(form, new URL(reply.next, location));
  root.ariaBusy = false;
  if (!reply?.page.getElementById("main")) return showFault(form, reply?.page);
  document.getElementById("main").replaceWith(reply.page.getElementById("main"));
  all("[data-draft][data-unsaved]").forEach(keepDraft);
  all("[data-editor]").forEach(prepareEditor);
  all(".diff").forEach(showFirstChange);
  scrollTo(0, 0);
  document.querySelector("[aria-invalid]")?.focus();
}

// A list is reloaded rather than opened anew, which keeps its place, the keyboard's place and the other drafts.
function moveOn(form, url) {
  delete form.dataset.unsaved;
  if (url.pathname !== location.pathname) {
    if ("draft" in form.dataset) keepDraft(form);
    store();
    return location.assign(url);
  }
  dropDraft(form);
  const row = all("[data-row]").indexOf(form.closest("li, .card")?.querySelector("[data-row]"));
  history.replaceState({ drafts, row, scroll: scrollY }, "", url);
  location.reload();
}

function returnToPlace() {
  const { row, scroll } = history.state ?? {};
  if (scroll === undefined) return;
  scrollTo(0, scroll);
  if (row >= 0) all("[data-row]").slice(0, row + 1).pop()?.focus({ preventScroll: true });
  store();
}

addEventListener("submit", (event) => {
  if (event.defaultPrevented || (event.submitter?.formMethod || event.target.method) !== "post") return;
  event.preventDefault();
  if (root.ariaBusy !== "true") send(event.target, event.submitter);
});

// The page may have changed between the two clicks of a double click, and put another row's button under the second.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.type === "submit") event.preventDefault();
});

addEventListener("input", ({ target: { form } }) => {
  if (form?.method !== "post") return;
  clearFault(form);
  if (!("draft" in form.dataset)) return;
  form.dataset.unsaved = "";
  keepDraft(form);
});

for (const leaving of ["beforeunload", "visibilitychange", "blur"]) addEventListener(leaving, () => storing && store());
addEventListener("pageshow", () => (root.ariaBusy = false));

addEventListener("DOMContentLoaded", () => {
  restoreDrafts();
  all("[data-editor]").forEach(prepareEditor);
  returnToPlace();
});
