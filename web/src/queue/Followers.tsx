import { useDidUpdate, useThrottledCallback } from "@mantine/hooks";
import { useState } from "react";
import { refresh } from "../api/client";
import { useData } from "../api/useData";
import { SeverityBadge, StatusBadge } from "../common/badges";
import { PageLink } from "../common/links";
import { Ago } from "../common/Time";
import { counted } from "../common/words";
import { ALERTS, type IncidentRow } from "./feeds";
import classes from "./Queue.module.css";

const SHOWN = 10;
const LINE_HEIGHT = 28;

/** An incident's latest alerts, beneath its row. It keeps its first height, so no row moves. */
export function Followers({ incident }: { incident: IncidentRow }) {
  const filter = { incidentIds: [incident.id] };
  const page = useData(ALERTS, { view: "ALL", filter, first: SHOWN }).data?.page;
  const [lineCount] = useState(Math.min(incident.alertCount, SHOWN + 1));
  const refreshSoon = useThrottledCallback(refresh, 1_000);
  useDidUpdate(refreshSoon, [incident.alertCount, incident.openAlertCount]);
  return (
    <ul
      className={classes.followers}
      style={{ height: lineCount * LINE_HEIGHT }}
      aria-label="Alerts of the incident"
    >
      {page?.nodes.map((alert) => (
        <li key={alert.id} style={{ height: LINE_HEIGHT }}>
          {alert.status === "OPEN" ? (
            <SeverityBadge severity={alert.severity} />
          ) : (
            <StatusBadge status="RESOLVED" />
          )}
          <span className={classes.clipped}>
            <PageLink to={`/alerts/${alert.id}`}>{alert.summary}</PageLink>
          </span>
          <Ago at={alert.lastOccurredAt} />
        </li>
      ))}
      {page?.pageInfo.hasNextPage && (
        <li style={{ height: LINE_HEIGHT }}>
          <PageLink to={`/incidents/${incident.id}`}>
            All {counted(incident.alertCount, "alert")}
          </PageLink>
        </li>
      )}
    </ul>
  );
}
