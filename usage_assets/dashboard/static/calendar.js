// A year of days, shaded by cost. It is one tab stop; the arrow keys move inside it.

import { h } from "./dom.js";
import { filterLink } from "./filters.js";
import { counted, daysFrom, dollars, monthAndYear, monthName, weekDay } from "./format.js";
import { card } from "./parts.js";
import { exported } from "./source.js";

const STEPS = { ArrowUp: -1, ArrowDown: 1, ArrowLeft: -7, ArrowRight: 7 };

export function calendarCard({ calendar, period }) {
  const used = new Map(calendar.days.map(([day, events, cost]) => [day, { events, cost }]));
  const costs = calendar.days.map(([, , cost]) => cost ?? 0).sort((a, b) => a - b);
  const quartiles = [1, 2, 3].map((quarter) => costs[Math.floor((costs.length * quarter) / 4)]);
  const days = daysFrom(calendar.since, calendar.until);
  const focused = document.activeElement?.closest(".days > *")?.dataset.key;
  const stop = [focused, period.until, days.at(-1)].find((day) => days.includes(day));

  function cell(day) {
    const use = used.get(day);
    const isInPeriod = period.since <= day && day <= period.until;
    const text = use ? `${dollars(use.cost)}, ${counted(use.events, "call")}` : "no use";
    const title = `${weekDay(day)}: ${exported && !isInPeriod ? "not in this file" : text}`;
    return filterLink({ period: null, since: day, until: day }, {
      title,
      "aria-label": title,
      role: exported && "img",
      tabindex: day === stop ? 0 : -1,
      "data-key": day,
      "data-level": use ? 1 + quartiles.filter((limit) => use.cost >= limit && limit).length : 0,
    });
  }

  const mondays = days.filter((_, at) => at % 7 === 0);
  const first = mondays.find((day) => day.slice(8) <= "07");
  const month = (day) => (day === first || day.slice(5, 7) === "01" ? monthAndYear : monthName)(day);
  const scale = [0, 1, 2, 3, 4].map((level) => h("i", { "data-level": level }));
  return card("calendar", "Calendar",
    [`${counted(used.size, "day")} with use`,
      h("span.scale", { "aria-hidden": "true" }, "Less", scale, "More")],
    h("div.year", null,
      h("div.grid", null,
        h("div.months", { "aria-hidden": "true" },
          mondays.map((day) => h("span", null, day.slice(8) <= "07" && month(day)))),
        h("div.weekdays", { "aria-hidden": "true" },
          ["Mon", "", "Wed", "", "Fri", "", "Sun"].map((name) => h("span", null, name))),
        h("div.days", { role: "group", "aria-label": "Days; the arrow keys move" }, days.map(cell)))));
}

export function moveInCalendar(event) {
  const cell = event.target.closest(".days > *");
  if (!cell || !STEPS[event.key] || event.altKey || event.metaKey) return;
  event.preventDefault();
  const cells = [...cell.parentNode.children];
  const next = cells[cells.indexOf(cell) + STEPS[event.key]];
  if (!next) return;
  [cell.tabIndex, next.tabIndex] = [-1, 0];
  next.focus();
}
