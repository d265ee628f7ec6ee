// Conveniences only: every page works without this file.
"use strict";

const root = document.documentElement;
const all = (selector) => [...document.querySelectorAll(selector)];
const parse = (html) => new DOMParser().parseFromString(html, "text/html");

// Before the first paint, so that the other theme never flashes.
if (localStorage.memTheme) root.dataset.theme = localStorage.memTheme;

function switchTheme() {
  const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  if (root.dataset.theme === system) localStorage.removeItem("memTheme");
  else localStorage.memTheme = root.dataset.theme;
}

// A notice belongs to one visit, not to a bookmark or a reload.
function forgetNotice() {
  const url = new URL(location);
  if (!url.searchParams.has("notice")) return;
  for (const name of ["notice", "to"]) url.searchParams.delete(name);
  history.replaceState(history.state, "", url);
}

// Fetches the page that the form would open, and swaps in its results.
function updateWhileTyping(form) {
  let timer, request;
  async function update() {
    request?.abort();
    const { signal } = (request = new AbortController());
    const url = new URL(location.pathname, location);
    url.search = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
    try {
      const response = await fetch(url, { signal });
      const page = parse(await response.text());
      clearFault(form);
      const results = response.ok ? page.getElementById("results").childNodes : [];
      document.getElementById("results").replaceChildren(...results);
      if (!response.ok) return showFault(form, page);
      document.querySelector("main").dataset.here = page.querySelector("main").dataset.here;
      history.replaceState(history.state, "", url);
    } catch {
      if (!signal.aborted) showFault(form, null);
    }
  }
  document.getElementById("results").ariaLive = "polite";
  form.addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(update, 120);
  });
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    update();
  });
}

function moveFocus(step) {
  const rows = all("[data-row]").filter((row) => row.checkVisibility());
  rows[Math.max(rows.indexOf(document.activeElement) + step, 0)]?.focus();
}

addEventListener("keydown", (event) => {
  const { key, target } = event;
  if (key === "Enter" && (event.ctrlKey || event.metaKey) && target.closest("form")) {
    event.preventDefault();
    target.closest("form").requestSubmit();
  } else if (key === "Escape") {
    for (const menu of all(".menu[open]")) menu.open = false;
    target.closest(".menu")?.querySelector("summary").focus();
  } else if (key === "ArrowDown" && target.id === "search") {
    event.preventDefault();
    moveFocus(1);
  } else if (!(event.ctrlKey || event.metaKey || event.altKey || target.matches("input, textarea, select"))) {
    const search = document.getElementById("search");
    const link = all("[data-key]").find((each) => each.dataset.key === key);
    if (key === "/" && search) search.focus();
    else if (key === "j" || key === "k") moveFocus(key === "j" ? 1 : -1);
    else if (link) link.click();
    else return;
    event.preventDefault();
  }
});

addEventListener("click", ({ target }) => {
  for (const menu of all(".menu[open]")) menu.open = menu.contains(target);
  if (target.matches("[data-theme-switch]")) switchTheme();
  if (target.matches("[data-back]")) history.back();
});

addEventListener("DOMContentLoaded", () => {
  forgetNotice();
  all("[data-live]").forEach(updateWhileTyping);
});
