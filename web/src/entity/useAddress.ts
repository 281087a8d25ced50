import { useSearchParams } from "react-router";

/** Tabs and filters, kept in the URL. An empty value is left out of it. */
export function useAddress() {
  const [params, setParams] = useSearchParams();

  function set(name: string, value: string | string[] | null | undefined) {
    // The router's own copy is that of the last render, which a debounced caller outlives.
    const next = new URLSearchParams(location.search);
    next.delete(name);
    for (const each of [value].flat()) if (each) next.append(name, each);
    setParams(next, { replace: true });
  }

  /** A link can hold anything, and the server refuses an unknown value of an enum. */
  function among<Value extends string>(name: string, known: Record<string, Value>): Value[] {
    return Object.values(known).filter((each) => params.getAll(name).includes(each));
  }

  return { params, set, among, clear: () => setParams({}, { replace: true }) };
}

export function unlessEmpty<T>(values: T[]): T[] | null {
  return values.length ? values : null;
}
