/** Days are UTC dates, as the API writes them: 2027-01-31. */

const DAY_MS = 86_400_000;

function formatOf(options: Intl.DateTimeFormatOptions) {
  return new Intl.DateTimeFormat("en-GB", { ...options, timeZone: "UTC" });
}

const DAY = formatOf({ day: "numeric", month: "short" });
const MONTH = formatOf({ month: "short", year: "numeric" });
const DATE = formatOf({ day: "numeric", month: "short", year: "numeric" });

export function today(): string {
  return new Date().toISOString().slice(0, 10);
}

export function daysAfter(day: string, count: number): string {
  return new Date(Date.parse(day) + count * DAY_MS).toISOString().slice(0, 10);
}

export function daysFrom(first: string, last: string): string[] {
  const length = (Date.parse(last) - Date.parse(first)) / DAY_MS + 1;
  return Array.from({ length }, (_, n) => daysAfter(first, n));
}

export function isDay(text: string): boolean {
  return /^\d{4}-\d\d-\d\d$/.test(text) && !Number.isNaN(Date.parse(text));
}

export function dayName(day: string): string {
  return DAY.format(new Date(day));
}

export function dateName(day: string): string {
  return DATE.format(new Date(day));
}

export function monthName(day: string): string {
  return MONTH.format(new Date(day));
}

export function rangeName({ firstDay, lastDay }: { firstDay: string; lastDay: string }): string {
  return DATE.formatRange(new Date(firstDay), new Date(lastDay));
}
