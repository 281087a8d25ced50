import { useMemo } from "react";
import { useSearchParams } from "react-router";
import {
  AlertStatus,
  AlertType,
  AlertView,
  Severity,
  type AlertFilter,
} from "../generated/graphql";
import type { Selection } from "./feeds";

const EVERY_STATUS = "all";
const FILTERS = [
  "status",
  "type",
  "severity",
  "env",
  "source",
  "namespace",
  "tag",
  "owner",
  "since",
  "until",
  "q",
] as const;

export type Parameter = (typeof FILTERS)[number] | "view" | "layout";
type Value = string | string[] | undefined;

export interface Address extends Selection {
  isGrouped: boolean;
  /** How many filters differ from their defaults. */
  filterCount: number;
  set(changes: Partial<Record<Parameter, Value>>): void;
  setStatuses(statuses: string[]): void;
  clearFilters(): void;
}

/** An empty list is left out, since a mutation refuses one. What is not understood is ignored. */
function selectionIn(parameters: URLSearchParams): Selection {
  function list<T extends string = string>(name: Parameter, known?: Record<string, T>) {
    const given = parameters.getAll(name).flatMap((each) => each.split(","));
    const values = given.map((each) =>
      known ? Object.values(known).find((it) => it === each.toUpperCase()) : (each as T),
    );
    const kept = values.filter((each): each is T => Boolean(each));
    return kept.length ? kept : undefined;
  }
  function time(name: Parameter) {
    const moment = new Date(parameters.get(name) ?? NaN);
    return Number.isNaN(moment.getTime()) ? undefined : moment.toISOString();
  }
  const filter: AlertFilter = {
    statuses:
      parameters.get("status") === EVERY_STATUS
        ? undefined
        : (list("status", AlertStatus) ?? ["OPEN"]),
    types: list("type", AlertType),
    severities: list("severity", Severity),
    environments: list("env"),
    dataSourceIds: list("source"),
    namespaceIds: list("namespace"),
    tagIds: list("tag"),
    ownerIds: list("owner"),
    since: time("since"),
    until: time("until"),
    search: parameters.get("q")?.trim() || undefined,
  };
  return { view: list("view", AlertView)?.[0] ?? "ALL", filter };
}

/** All of the queue's state, which lives in the URL. */
export function useAddress(): Address {
  const [parameters, setParameters] = useSearchParams();
  return useMemo(() => {
    function set(changes: Partial<Record<Parameter, Value>>) {
      const next = new URLSearchParams(location.search);
      for (const [name, value] of Object.entries(changes)) {
        const text = [value].flat().join(",");
        if (text) next.set(name, text);
        else next.delete(name);
      }
      // Each keystroke of a search is no step to go back to.
      setParameters(next, { replace: Boolean(changes.q) && parameters.has("q") });
    }
    return {
      ...selectionIn(parameters),
      isGrouped: parameters.get("layout") !== "flat",
      filterCount: FILTERS.filter((name) => parameters.has(name)).length,
      set,
      setStatuses: (statuses) =>
        set({ status: statuses.join() === "OPEN" ? undefined : statuses.join() || EVERY_STATUS }),
      clearFilters: () => set(Object.fromEntries(FILTERS.map((name) => [name, undefined]))),
    };
  }, [parameters, setParameters]);
}

export function exportPath({ view, filter }: Selection, extension: string): string {
  const given = Object.entries(filter).filter(([, value]) => value);
  const query = new URLSearchParams([
    ["view", view],
    ...given.map(([name, it]) => [name, String(it)]),
  ]);
  return `/export/alerts.${extension}?${query}`;
}
