import { Signal, useSignal } from "../api/signal";

const INSTANT = new Intl.DateTimeFormat("en-GB", {
  year: "numeric",
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});
const RELATIVE = new Intl.RelativeTimeFormat("en", { style: "narrow" });
const UNITS = [
  ["day", 86_400],
  ["hour", 3_600],
  ["minute", 60],
] as const;

const tick = new Signal(0);
window.setInterval(() => tick.set(tick.value + 1), 20_000);

/** In the reader's time zone, which it names. */
export function instant(at: string | Date): string {
  return INSTANT.format(new Date(at));
}

export function Instant({ at }: { at: string }) {
  return <time dateTime={at}>{instant(at)}</time>;
}

/** "5m ago", or "in 2h". */
export function Ago({ at }: { at: string }) {
  useSignal(tick);
  const seconds = (Date.parse(at) - Date.now()) / 1_000;
  const unit = UNITS.find(([, size]) => Math.abs(seconds) >= size);
  return (
    <time dateTime={at} title={instant(at)}>
      {unit ? RELATIVE.format(Math.trunc(seconds / unit[1]), unit[0]) : "just now"}
    </time>
  );
}

/** Between an instant and the value of an `<input type="datetime-local">`. */
export function toLocalInput(at: string | null | undefined): string {
  const moment = new Date(at ?? NaN);
  if (Number.isNaN(moment.getTime())) return "";
  return new Date(+moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16);
}

export function fromLocalInput(value: string): string | undefined {
  const moment = new Date(value);
  return Number.isNaN(moment.getTime()) ? undefined : moment.toISOString();
}

export const TIME_ZONE = Intl.DateTimeFormat().resolvedOptions().timeZone;
