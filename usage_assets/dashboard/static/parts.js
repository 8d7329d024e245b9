// Pieces that several cards share.

import { h } from "./dom.js";

export const card = (key, title, aside, ...body) =>
  h(`section.card.${key}`, { "data-key": key, "aria-labelledby": `${key}-title` },
    h("header", null, h("h2", { id: `${key}-title` }, title), aside && h("div.aside", null, aside)),
    body);

export const badge = (tone, text) => h(`span.badge.${tone}`, null, text);

export const swatch = (colour) => h("i.swatch", { style: `background: var(--${colour})` });

export const share = (part, whole) => `${Math.min(100, whole ? (100 * part) / whole : 0)}%`;

export const table = (label, headings, rows) =>
  h("div.scroll", { tabindex: 0, role: "region", "aria-label": label },
    h("table", null,
      h("thead", null, h("tr", null, headings.map((text) => h("th", { scope: "col" }, text)))),
      h("tbody", null,
        rows.map(([first, ...rest]) =>
          h("tr", null, h("th", { scope: "row" }, first), rest.map((c) => h("td", null, c)))))));

// A sentence from the server, in which `this` is a command.
export const sentence = (text) =>
  h("p", null, text.split(/`([^`]+)`/).map((part, at) => (at % 2 ? h("code", null, part) : part)));

export const nothing = (text = "No use in this period.") => h("p.nothing", null, text);
