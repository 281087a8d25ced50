import { useState, type ChangeEvent } from "react";
import type { Refusal } from "../api/requests";

type KeyOf<Draft, Value> = { [K in keyof Draft]: Draft[K] extends Value ? K : never }[keyof Draft];

/** Name the draft's keys as the API names its fields, and each refusal is shown at its input. */
export function useDraft<Draft extends object>(
  initial: Draft,
  { refusals }: { refusals: Refusal[] } = { refusals: [] },
) {
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const draft: Draft = { ...initial, ...edits };
  const set = (change: Partial<Draft>) => setEdits((before) => ({ ...before, ...change }));
  const put = (key: keyof Draft, value: unknown) => set({ [key]: value } as Partial<Draft>);
  const errorOf = (key: keyof Draft) =>
    refusals.find((it) => it.field?.includes(String(key)))?.message;
  return {
    draft,
    /** Only what was touched. Saving no more lets another person's change of the rest stand. */
    edits,
    set,
    refusals,
    unplaced: refusals.filter((it) => !it.field?.some((part) => part in draft)),
    text: (key: KeyOf<Draft, string>) => ({
      value: draft[key] as string,
      error: errorOf(key),
      onChange: (event: ChangeEvent<{ value: string }>) => put(key, event.target.value),
    }),
    flag: (key: KeyOf<Draft, boolean>) => ({
      checked: draft[key] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) => put(key, event.target.checked),
    }),
    /** For an input that reports its value, not an event. */
    value: <Key extends keyof Draft>(key: Key) => ({
      value: draft[key],
      error: errorOf(key),
      onChange: (value: unknown) => put(key, value),
    }),
  };
}

/** What a NumberInput holds: text while it is empty or half typed. */
export type Typed = number | string;

export function numberIn(value: Typed): number | null {
  const parsed = typeof value === "number" ? value : parseFloat(value);
  return Number.isNaN(parsed) ? null : parsed;
}

export interface Seen {
  isStale: boolean;
  accept: () => void;
}

/** Whether what a form edits has changed since the person last took note of it. */
export function useSeen(version: number | string): Seen {
  const [seen, setSeen] = useState(version);
  return { isStale: seen !== version, accept: () => setSeen(version) };
}
