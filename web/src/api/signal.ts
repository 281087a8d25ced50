import { useSyncExternalStore } from "react";

/** A value outside React that components can follow. */
export class Signal<T> {
  readonly #listeners = new Set<() => void>();

  constructor(public value: T) {}

  set(value: T) {
    this.value = value;
    this.#listeners.forEach((listener) => listener());
  }

  subscribe = (listener: () => void) => {
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  };
}

export function useSignal<T>(signal: Signal<T>): T {
  return useSyncExternalStore(signal.subscribe, () => signal.value);
}
