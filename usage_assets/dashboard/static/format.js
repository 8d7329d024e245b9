// Figures and dates as people read them. A day is ISO text, and never passes through a time zone.

const number = (options) => new Intl.NumberFormat("en-US", options).format;
const cents = number({ style: "currency", currency: "USD" });
const calendar = (options) => {
  const { format } = new Intl.DateTimeFormat("en-US", { timeZone: "UTC", ...options });
  return (day) => format(new Date(day));
};

export const exact = number();
export const rounded = number({ notation: "compact", maximumFractionDigits: 1 });
export const percent = number({ style: "percent" });
export const axisDollars = number({
  style: "currency",
  currency: "USD",
  maximumFractionDigits: 5,
  trailingZeroDisplay: "stripIfInteger",
});
export const longDay = calendar({ dateStyle: "medium" });
const dayOfYear = calendar({ month: "short", day: "numeric" });

// A date shows its year unless it is this one.
let thisYear = "";
export const setToday = (day = "") => (thisYear = day.slice(0, 4));
export const shortDay = (day) => (day.slice(0, 4) === thisYear ? dayOfYear : longDay)(day);
export const weekDay = calendar({ weekday: "short", month: "short", day: "numeric", year: "numeric" });
export const monthName = calendar({ month: "short" });
export const monthAndYear = calendar({ month: "short", year: "numeric" });

// Without the noise of a binary fraction, by which half a cent could round down.
const inCents = (amount) => Number((amount * 100).toFixed(6));

// The amounts in whole cents that add up to `total` as it is shown. The spare cents go to those
// that lost the most. One that is null, or less than half a cent, stays as it is.
export function addingUp(amounts, total) {
  const shares = amounts.map((amount) => Math.floor(inCents(amount)));
  const lost = (at) => inCents(amounts[at]) - shares[at];
  const spare = Math.round(inCents(total)) - sum(shares);
  const neediest = [...amounts.keys()].filter(lost).sort((a, b) => lost(b) - lost(a));
  for (const at of neediest.slice(0, Math.max(0, spare))) shares[at] += 1;
  return amounts.map((amount, at) => (shares[at] || inCents(amount) >= 0.5 ? shares[at] / 100 : amount));
}

export function dollars(amount) {
  if (amount === null) return "unpriced";
  return amount > 0 && amount < 0.005 ? "<$0.01" : cents(inCents(amount) / 100 + 0);
}

export const counted = (count, noun) => `${exact(count)} ${noun}${count === 1 ? "" : "s"}`;

export function instant(utc, timeZone) {
  // Swedish writes 2026-05-04 13:05:00.
  const [day, time] = new Date(`${utc}Z`).toLocaleString("sv", { timeZone }).split(" ");
  return `${shortDay(day)}, ${time.slice(0, 5)}`;
}

export const tokensOf = (row) =>
  sum(Object.keys(row).filter((column) => column.endsWith("_tokens")).map((column) => row[column]));

export const sum = (numbers) => numbers.reduce((total, each) => total + each, 0);

export function daysFrom(since, until) {
  const days = [];
  for (let time = Date.parse(since); time <= Date.parse(until); time += 86_400_000) {
    days.push(new Date(time).toISOString().slice(0, 10));
  }
  return days;
}
