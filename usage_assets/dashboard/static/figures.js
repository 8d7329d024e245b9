// The headline figures, budgets and cache use.

import { chargedFigure } from "./charges.js";
import { h } from "./dom.js";
import { counted, dollars, exact, percent, rounded, shortDay, tokensOf } from "./format.js";
import { badge, card, nothing, share, swatch } from "./parts.js";
import { exported } from "./source.js";

const VERDICTS = {
  ok: ["good", "On track"],
  at_risk: ["warn", "At risk"],
  over: ["bad", "Over"],
  incomplete: ["warn", "Incomplete"],
  no_match: ["warn", "Matches nothing"],
};

export function headline({ totals, previous, period, cards }) {
  const before = period.days === 1 ? "the day before" : `previous ${exact(period.days)} days`;
  const figure = (key, label, value, note) =>
    h("div.card", { id: key }, h("dt", null, label), h("dd.value", null, value), h("dd", null, note));
  const compared = (key, label, format, of) =>
    figure(key, label, format(of(totals)), previous && change(of(totals), of(previous), before, period));
  const unpriced = totals.unpriced_events;
  return h("dl.headline", null,
    cards.charges && figure(...chargedFigure(cards.charges)),
    compared("cost", "Cost, list-price equivalent", dollars, (row) => row.cost_usd),
    compared("tokens", "Tokens", rounded, tokensOf),
    compared("calls", "Calls", exact, (row) => row.events),
    compared("sessions", "Sessions", exact, (row) => row.sessions),
    figure("unpriced", "Unpriced calls", exact(unpriced),
      unpriced ? badge("warn", "Missing from the cost") : "Every call has a price"));
}

function change(now, then, before, period) {
  if (period.name === "all") return "All time";
  if (then === 0) return `None in ${before}`;
  if (then === null || now === null) return "No priced cost to compare";
  const ratio = now / then;
  const size = ratio >= 10 ? `${exact(Math.round(ratio))}×` : percent(Math.abs(ratio - 1));
  const arrow = size === "0%" ? "" : ratio > 1 ? "↑ " : "↓ ";
  return [h("b.change", null, arrow + size), ` vs ${before}`];
}

export function budgets({ budgets: rows, config_file }) {
  if (rows.length) return card("budgets", "Budgets", "Not filtered", h("ul", null, rows.map(budget)));
  if (exported || !config_file) return null;
  return card("budgets", "Budgets", null,
    h("p.small", null, "None yet. To see where the month is heading, add this to ", h("code", null, config_file), ":"),
    h("p.command", null, h("code", null, "[budgets]\nmonthly_usd = 200")));
}

function budget(row) {
  const [tone, verdict] = VERDICTS[row.status];
  const scale = Math.max(row.limit_usd, row.projected_usd);
  const outlook = `Heading for ${dollars(row.projected_usd)} by ${shortDay(row.last_day)}`;
  return h(`li.${tone}`, null,
    h("p.spread", null, h("span.name", null, row.name), badge(tone, verdict)),
    h("div.meter", { "aria-hidden": "true" },
      h("i.projected", { style: `width: ${share(row.projected_usd, scale)}` }),
      h("i", { style: `width: ${share(row.cost_usd, scale)}` }),
      scale > row.limit_usd && h("b", { style: `left: ${share(row.limit_usd, scale)}` })),
    h("p.spread.small", null,
      h("span", null, h("b", null, dollars(row.cost_usd)), ` of ${dollars(row.limit_usd)}`),
      h("span", null, row.period === "daily" ? "Today" : outlook)),
    row.unpriced_events > 0 && h("p.small", null, "Unpriced calls are missing from this."),
    row.note && h("p.small", null, row.note));
}

export function cache({ totals, tokens }) {
  const all = tokensOf(totals);
  const prompt = all - totals.output_tokens;
  if (!prompt) return card("cache", "Cache use", null, nothing());
  const saved = totals.cache_savings_usd;
  return card("cache", "Cache use", null,
    h("p.pair", null,
      h("span", null, h("b", null, percent(totals.cache_read_tokens / prompt)), "of input from cache"),
      saved !== null &&
        h("span", null, h("b", null, dollars(Math.abs(saved))),
          saved < 0 ? "extra for caching" : "saved at list price")),
    h("div.stacked", { "aria-hidden": "true" },
      tokens.map(([column], at) =>
        totals[column] > 0 &&
        h("i", { style: `width: ${share(totals[column], all)}; background: var(--series-${at})` }))),
    h("ul.tokens", null,
      tokens.map(([column, label], at) =>
        h("li", { title: counted(totals[column], "token") },
          swatch(`series-${at}`), label, h("b", null, rounded(totals[column]))))));
}
