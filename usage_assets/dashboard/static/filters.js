// The filters, which live in the page's address, and their controls.

import { h } from "./dom.js";
import { longDay } from "./format.js";
import { exported } from "./source.js";

const PERIODS = { "7d": "7 days", "30d": "30 days", "90d": "90 days", "1y": "Year", all: "All" };
const LABELS = {
  team: "Team",
  person: "Person",
  machine: "Machine",
  provider: "Agent",
  model: "Model",
  project: "Project",
  account: "Account",
  branch: "Branch",
  session: "Session",
};

export const current = () => new URLSearchParams(location.search);

// The address with these filters changed. An empty value removes one.
export function address(changes) {
  const query = current();
  for (const [name, value] of Object.entries(changes)) {
    if (value) query.set(name, value);
    else query.delete(name);
  }
  return `?${query}`;
}

// A link that sets filters. In an exported file, which cannot be filtered, it is only text.
export const filterLink = (changes, attributes, ...children) =>
  exported
    ? h("span", attributes, children)
    : h("a", { ...attributes, href: address(changes) }, children);

export function filterBar({ period, choices }) {
  if (exported) return fixedFilters(period);
  const query = current();
  const shown = Object.keys(LABELS).filter((name) => choices[name]?.length > 1 || query.has(name));
  const cleared = Object.fromEntries(Object.keys(LABELS).map((name) => [name, null]));
  return h("form.filters", { "aria-label": "Filters" },
    h("nav.segments", { "aria-label": "Period" },
      Object.entries(PERIODS).map(([name, label]) =>
        filterLink(
          { period: name, since: null, until: null },
          { "aria-current": name === period.name && "true" },
          label))),
    h("div.dates", null,
      dateInput("since", "First day", period),
      h("span", { "aria-hidden": "true" }, "–"),
      dateInput("until", "Last day", period)),
    h("div.choices", null,
      shown.map((name) => choice(name, choices[name] ?? [], query.getAll(name))),
      shown.some((name) => query.has(name)) && filterLink(cleared, { class: "clear" }, "Clear")));
}

// The address that a change to one of the controls asks for, or null while a date is half typed.
export function addressAfter(control) {
  if (control.type !== "date") return address({ [control.name]: control.value });
  const { since, until } = control.form.elements;
  if (!since.validity.valid || !until.validity.valid) return null;
  const isReversed = since.value > until.value;
  return address({
    period: null,
    since: isReversed ? control.value : since.value,
    until: isReversed ? control.value : until.value,
  });
}

const dateInput = (name, label, period) =>
  h("input", {
    type: "date",
    name,
    value: period[name],
    min: "1970-01-01",
    max: "2999-12-31",
    required: true,
    "aria-label": label,
  });

function choice(name, values, chosen) {
  const selected = chosen.join(", ");
  const options = selected && !values.includes(selected) ? [selected, ...values] : values;
  const all = name === "person" ? "All people" : `All ${LABELS[name].toLowerCase()}s`;
  return h("select", { name, "aria-label": LABELS[name], "data-key": name, "data-set": !!selected },
    h("option", { value: "" }, name === "branch" ? "All branches" : all),
    options.map((value) => h("option", { value, selected: value === selected }, value)));
}

const fixedFilters = (period) =>
  h("p.filters", null,
    h("strong", null, `${longDay(period.since)} – ${longDay(period.until)}`),
    Object.entries(exported.filters).map(([name, values]) =>
      h("span.badge", null, `${LABELS[name]}: ${values.join(", ")}`)));
