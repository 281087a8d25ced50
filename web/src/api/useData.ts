import { useCallback, useEffect, useRef, useState } from "react";
import { useQuery, type AnyVariables, type UseQueryArgs } from "urql";
import { freshness } from "./client";
import { ask, inWords, type Document } from "./requests";
import { useSignal } from "./signal";

export interface Loaded<T> {
  /** While other variables load, it is that of the earlier ones. */
  data: T | undefined;
  problem: string | undefined;
  isLoading: boolean;
}

/** A query that is asked again after each mutation, lost connection and `refresh()`. */
export function useData<Result, Variables extends AnyVariables>(
  document: Document<Result, Variables>,
  variables: NoInfer<Variables>,
  { isPaused = false } = {},
): Loaded<Result> {
  const request = { query: document.toString(), variables, pause: isPaused };
  const [{ data, error, fetching }, again] = useQuery(request as UseQueryArgs<Variables, Result>);
  const wanted = useSignal(freshness);
  const asked = useRef(wanted);
  useEffect(() => {
    if (asked.current === wanted || fetching || isPaused) return;
    asked.current = wanted;
    again({ requestPolicy: "network-only" });
  }, [wanted, fetching, isPaused, again]);
  return { data, problem: error && inWords(error), isLoading: fetching };
}

export interface Connection<Node> {
  nodes: Node[];
  pageInfo: { hasNextPage: boolean; endCursor?: string | null };
}

export interface Pages<Node> extends Loaded<Node[]> {
  /** Undefined after the last page. */
  loadMore: (() => void) | undefined;
}

/** A connection whose document takes `$after`. A refresh reads as many pages again. */
export function usePages<Result, Variables extends { after?: string | null }, Node>(
  document: Document<Result, Variables>,
  variables: NoInfer<Variables>,
  connectionIn: (result: Result) => Connection<Node> | null | undefined,
): Pages<Node> {
  const key = JSON.stringify(variables);
  const latest = useSignal(freshness);
  const [version, setVersion] = useState(latest);
  const [wanted, setWanted] = useState({ key, count: 1 });
  const count = wanted.key === key ? wanted.count : 1;
  const [state, setState] = useState<Loaded<Node[]> & { hasMore?: boolean }>({
    data: undefined,
    problem: undefined,
    isLoading: true,
  });
  // A refresh waits for the load under way, or steady events would starve a slow one.
  if (version !== latest && !state.isLoading) setVersion(latest);
  const read = useRef({ key, version, pages: [] as Connection<Node>[] });
  const pick = useRef(connectionIn);

  useEffect(() => {
    let isCurrent = true;
    const isSame = read.current.key === key && read.current.version === version;
    const pages = isSame ? [...read.current.pages] : [];
    async function load() {
      while (pages.length < count && (pages.at(-1)?.pageInfo.hasNextPage ?? true)) {
        const after = pages.at(-1)?.pageInfo.endCursor;
        const page = pick.current(await ask(document, { ...JSON.parse(key), after }));
        pages.push(page ?? { nodes: [], pageInfo: { hasNextPage: false } });
      }
      if (!isCurrent) return;
      read.current = { key, version, pages };
      const hasMore = pages.at(-1)?.pageInfo.hasNextPage;
      setState({
        data: pages.flatMap((it) => it.nodes),
        problem: undefined,
        isLoading: false,
        hasMore,
      });
    }
    setState((before) => ({ ...before, isLoading: true }));
    load().catch(({ message }: Error) => {
      if (isCurrent) setState((before) => ({ ...before, problem: message, isLoading: false }));
    });
    return () => void (isCurrent = false);
  }, [document, key, version, count]);

  const loadMore = useCallback(() => setWanted({ key, count: count + 1 }), [key, count]);
  return { ...state, loadMore: state.hasMore ? loadMore : undefined };
}
