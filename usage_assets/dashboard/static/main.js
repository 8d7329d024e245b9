// The page's state, and what changes it: the address, the server and the user.

import { moveInCalendar } from "./calendar.js";
import { drawChart } from "./chart.js";
import { show } from "./dom.js";
import { address, addressAfter, current } from "./filters.js";
import { page, status } from "./page.js";
import { detail, exported, follow } from "./source.js";
import { followTheme } from "./theme.js";

const root = document.getElementById("page");
const state = { status: "reading", ...exported, details: new Map() };
let following;

function render() {
  show(document.getElementById("status"), status(state));
  show(root, page(state));
  drawChart(state.overview, (day) => go(address({ period: null, since: day, until: day })));
}

function load() {
  following?.abort();
  // A browser allows few connections to one server, so hidden tabs give theirs up.
  if (document.hidden) return;
  const { signal } = (following = new AbortController());
  const query = current();
  const stack = query.get("stack")?.trim().toLowerCase() || "model";
  follow(query, signal, async (answer) => {
    if (answer.overview) await loadDetails([...state.details.keys()], answer.overview, signal);
    if (signal.aborted) return;
    Object.assign(state, { error: null, stack }, answer);
    render();
  });
}

async function loadDetails(keys, { period }, signal) {
  const found = await Promise.all(keys.map((key) => detail(key, current(), period)));
  keys.forEach((key, at) => {
    if (found[at] && state.details.has(key) && !signal?.aborted) state.details.set(key, found[at]);
  });
}

function go(target) {
  if (target === (location.search || "?")) return;
  history.pushState(null, "", target === "?" ? location.pathname : target);
  load();
}

async function toggle(key) {
  if (!state.details.delete(key)) {
    state.details.set(key, undefined);
    await loadDetails([key], state.overview, following?.signal);
  }
  render();
}

function restack(stack) {
  if (!exported) return go(address({ stack: stack === "model" ? null : stack }));
  state.stack = stack;
  state.overview.chart = exported.charts[stack];
  render();
}

root.addEventListener("click", (event) => {
  const control = event.target.closest("a[href^='?'], button");
  if (!control || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  if (control.dataset.open) toggle(control.dataset.open);
  else if (control.dataset.stack) restack(control.dataset.stack);
  else go(control.getAttribute("href"));
});
root.addEventListener("change", ({ target }) => {
  const next = addressAfter(target);
  if (next) go(next);
});
// A date that was being typed has been left alone until now.
root.addEventListener("focusout", ({ target }) => {
  if (target.type === "date") setTimeout(render);
});
root.addEventListener("submit", (event) => event.preventDefault());
root.addEventListener("keydown", moveInCalendar);
followTheme(render);

if (exported) {
  render();
} else {
  addEventListener("popstate", load);
  document.addEventListener("visibilitychange", load);
  load();
}
