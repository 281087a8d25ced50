import { useSearchParams } from "react-router";

type Value = string | string[] | null | undefined;

/** Tabs and filters, kept in the URL. An empty value is left out of it. */
export function useAddress() {
  const [params, setParams] = useSearchParams();

  function paramsWith(changes: Record<string, Value>) {
    // The router's own copy is that of the last render, which a debounced caller outlives.
    const next = new URLSearchParams(location.search);
    for (const [name, value] of Object.entries(changes)) {
      next.delete(name);
      for (const each of [value].flat()) if (each) next.append(name, each);
    }
    return next;
  }

  function change(changes: Record<string, Value>) {
    setParams(paramsWith(changes), { replace: true });
  }

  /** A link can hold anything, and the server refuses an unknown value of an enum. */
  function among<Known extends string>(name: string, known: Record<string, Known>): Known[] {
    return Object.values(known).filter((each) => params.getAll(name).includes(each));
  }

  return {
    params,
    paramsWith,
    change,
    among,
    set: (name: string, value: Value) => change({ [name]: value }),
    clear: () => setParams({}, { replace: true }),
  };
}

export function useParameter(name: string) {
  const { params, set } = useAddress();
  return [params.get(name), (value: string | null) => set(name, value)] as const;
}

export function unlessEmpty<T>(values: T[]): T[] | null {
  return values.length ? values : null;
}
