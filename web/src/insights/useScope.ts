import { useAddress } from "../common/useAddress";
import type { InsightPeriod } from "../generated/graphql";
import { daysAfter, isDay, today } from "./days";

export const RANGES = {
  "7": "Last 7 days",
  "30": "Last 30 days",
  "90": "Last 90 days",
  "365": "Last 365 days",
};
export const PERIODS: Record<InsightPeriod, string> = { DAY: "Day", WEEK: "Week", MONTH: "Month" };
export const USUAL_RANGE = "30";

/** The parameters have the same names as the queue's. */
export const FILTERS = [
  { param: "owner", field: "ownerIds", listing: "owners", label: "Owner" },
  { param: "source", field: "dataSourceIds", listing: "dataSources", label: "Data source" },
  { param: "namespace", field: "namespaceIds", listing: "namespaces", label: "Namespace" },
  { param: "tag", field: "tagIds", listing: "tags", label: "Tag" },
] as const;

function among<Key extends string>(choices: Record<Key, string>, given: string | null) {
  return given !== null && Object.hasOwn(choices, given) ? (given as Key) : undefined;
}

/** The range and the filters, which live in the URL. What makes no sense there is ignored. */
export function useScope() {
  const { params, paramsWith, change } = useAddress();
  const [from, to] = ["from", "to"].map((name) =>
    params.getAll(name).find((it) => isDay(it) && it <= today()),
  );
  const days = from || to ? undefined : (among(RANGES, params.get("days")) ?? USUAL_RANGE);
  // The usual range is left to the server, whose clock is the one that counts.
  const firstDay = days && days !== USUAL_RANGE ? daysAfter(today(), 1 - Number(days)) : from;
  const period = among(PERIODS, params.get("period")) ?? (Number(days) > 30 ? "WEEK" : "DAY");
  const chosen = FILTERS.filter(({ param }) => params.has(param));
  const filter = Object.fromEntries(
    chosen.map(({ param, field }) => [
      field,
      params.getAll(param).flatMap((each) => each.split(",")),
    ]),
  );

  return {
    days,
    isFiltered: chosen.length > 0,
    isAsTable: params.get("as") === "table",
    variables: { firstDay, lastDay: to, period, filter },
    paramsWith,
    change,
  };
}

export type Scope = ReturnType<typeof useScope>;
