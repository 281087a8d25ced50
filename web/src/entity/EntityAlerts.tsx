import { Button, Group, Text } from "@mantine/core";
import { usePages } from "../api/useData";
import { SeverityBadge, StatusBadge } from "../common/badges";
import { Nothing } from "../common/layout";
import { PageLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { Ago } from "../common/Time";
import { reopenAlerts, resolveAlerts } from "../common/triage";
import { ALERT_TYPES, counted } from "../common/words";
import { graphql } from "../generated";
import type { AlertStatus } from "../generated/graphql";

const ALERTS = graphql(`
  query EntityAlerts($id: ID!, $statuses: [AlertStatus!], $after: String) {
    node(id: $id) {
      __typename
      ... on Entity {
        alerts(filter: { statuses: $statuses }, first: 20, after: $after) {
          nodes {
            id
            type
            summary
            severity
            status
            canWork
            occurrenceCount
            lastOccurredAt
          }
          pageInfo {
            hasNextPage
            endCursor
          }
        }
      }
    }
  }
`);

export function EntityAlerts({ id, isOnlyOpen }: { id: string; isOnlyOpen?: boolean }) {
  const statuses: AlertStatus[] | null = isOnlyOpen ? ["OPEN"] : null;
  const pages = usePages(ALERTS, { id, statuses }, (it) => nodeOf(it, "Entity")?.alerts);
  return (
    <Section title={isOnlyOpen ? "Open alerts" : "All alerts"}>
      <Await of={pages}>
        {(alerts) => (
          <Rows>
            {alerts.map((alert) => {
              const isOpen = alert.status === "OPEN";
              const act = () => (isOpen ? resolveAlerts : reopenAlerts)([alert]);
              const button = (
                <Button variant="default" size="compact-sm" onClick={act}>
                  {isOpen ? "Resolve" : "Reopen"}
                </Button>
              );
              return (
                <Row key={alert.id} after={alert.canWork && button}>
                  <Text component="div" size="sm" fw={550} lineClamp={3}>
                    <PageLink to={`/alerts/${alert.id}`}>{alert.summary}</PageLink>
                  </Text>
                  <Group gap="2px 6px" mt={4} fz="xs" c="dimmed">
                    <SeverityBadge severity={alert.severity} />
                    {!isOnlyOpen && <StatusBadge status={alert.status} />}
                    <span>
                      {ALERT_TYPES[alert.type]} · {counted(alert.occurrenceCount, "occurrence")} ·{" "}
                      <Ago at={alert.lastOccurredAt} />
                    </span>
                  </Group>
                </Row>
              );
            })}
          </Rows>
        )}
      </Await>
      {pages.data?.length === 0 && (
        <Nothing>{isOnlyOpen ? "None is open." : "It has no alert on record."}</Nothing>
      )}
      <LoadMore of={pages} />
    </Section>
  );
}
