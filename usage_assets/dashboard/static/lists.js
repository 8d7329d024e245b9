// The costliest projects, sessions, models and so on. Projects and sessions open into their parts.

import { h } from "./dom.js";
import { filterLink } from "./filters.js";
import { counted, dollars, exact, instant, rounded, tokensOf } from "./format.js";
import { badge, card, nothing, share } from "./parts.js";
import { exported } from "./source.js";

const TITLES = {
  project: "Projects",
  session: "Sessions",
  model: "Models",
  provider: "Agents",
  person: "People",
  team: "Teams",
  branch: "Branches",
  thread: "Threads",
};
const UNNAMED = { branch: "No branch", person: "This install" };
const THREADS = { main: "Main thread", subagent: "Subagents" };

// `details` has an entry for each open row: its parts, or undefined until they arrive.
export function listCard(kind, { lists, zone }, details) {
  const rows = lists[kind];
  if (!rows) return null;
  const items = rows.map((row) => {
    const key = `${kind}:${row.name}`;
    const line = summary(kind, row, rows[0].cost_usd, zone);
    if (kind !== "project" && kind !== "session") {
      const attributes = { class: "row" };
      const link = row.name ? filterLink({ [kind]: row.name }, attributes, line) : h("span.row", null, line);
      return h("li", { "data-key": key }, link);
    }
    const isOpen = details.has(key);
    return h("li", { "data-key": key },
      h("button.row", { type: "button", "data-open": key, "aria-expanded": `${isOpen}` }, line),
      isOpen && drillDown(kind, row, details.get(key), zone));
  });
  return card(kind, TITLES[kind], topOf(rows), rows.length ? h("ol.rows", null, items) : nothing());
}

const topOf = (rows) =>
  rows[0]?.out_of > rows.length && `Top ${rows.length} of ${exact(rows[0].out_of)}`;

const sessionOf = (row) => row.name.match(/^([^:]*):(.*)$/s).slice(1);

const filterFor = (kind, row) => ({ [kind]: kind === "session" ? sessionOf(row)[1] : row.name });

function summary(kind, row, most, zone) {
  const isSession = kind === "session";
  const name = isSession ? row.project : (row.name ?? UNNAMED[kind]);
  const note = isSession
    ? `${sessionOf(row)[0]} · ${instant(row.first_ts, zone)}`
    : `${counted(row.events, "call")} · ${rounded(tokensOf(row))} tokens`;
  return [
    h("span.name", { title: name }, name),
    h("span.note", null, note),
    h("span.amount", null, amount(row)),
    h("i.bar", { style: `--share: ${share(row.cost_usd, most)}` }),
  ];
}

const amount = (row) =>
  row.cost_usd === null
    ? badge("warn", "unpriced")
    : [row.unpriced_events > 0 && badge("warn", `${exact(row.unpriced_events)} unpriced`),
      dollars(row.cost_usd)];

function drillDown(kind, row, parts, zone) {
  if (!parts) return h("div.drill", null, nothing("Loading…"));
  const nameOf = (list, part) =>
    list === "session"
      ? `${sessionOf(part)[0]} · ${instant(part.first_ts, zone)}`
      : list === "thread" ? THREADS[part.name] : (part.name ?? UNNAMED[list]);
  return h("div.drill", null,
    kind === "session" &&
      h("p.small.wide", null, h("code", null, sessionOf(row)[1]),
        ` ${counted(row.events, "call")} · ${rounded(tokensOf(row))} tokens`),
    Object.entries(parts).map(([list, rows]) =>
      h("div", null,
        h("h3", null, TITLES[list], topOf(rows) && h("span", null, ` · ${topOf(rows)}`)),
        h("ul", null,
          rows.map((part) =>
            h("li.spread", { "data-key": part.name },
              part.name && list !== "thread"
                ? filterLink(filterFor(list, part), { class: "name" }, nameOf(list, part))
                : h("span.name", null, nameOf(list, part)),
              h("span.amount", null, amount(part))))))),
    !exported && h("p.wide", null, filterLink(filterFor(kind, row), null, `Show only this ${kind}`)));
}
