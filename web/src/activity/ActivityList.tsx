import { IconActivity } from "@tabler/icons-react";
import { usePages } from "../api/useData";
import { PagedRows } from "../common/Rows";
import { Empty } from "../common/states";
import { graphql } from "../generated";
import type { ActivityFilter } from "../generated/graphql";
import { ActivityRow } from "./ActivityRow";

const ACTIVITY = graphql(`
  query ActivityList($filter: ActivityFilter, $after: String) {
    activity(filter: $filter, after: $after) {
      nodes {
        ...ActivityRow
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export function ActivityList({ filter, hereId }: { filter: ActivityFilter; hereId?: string }) {
  const wanted = hereId ? { ...filter, entityIds: [hereId] } : filter;
  const pages = usePages(ACTIVITY, { filter: wanted }, (it) => it.activity);
  const isFiltered = Object.values(filter).some((it) => it != null);

  const empty = (
    <Empty icon={IconActivity} title={isFiltered ? "No event matches" : "Nothing yet"}>
      Runs, alerts, changes and comments appear here as they happen.
    </Empty>
  );
  return (
    <div>
      <PagedRows of={pages} empty={empty}>
        {(activity) => <ActivityRow key={activity.event} activity={activity} hereId={hereId} />}
      </PagedRows>
    </div>
  );
}
