import { Badge, Button, Checkbox, Group, Text } from "@mantine/core";
import { useState } from "react";
import { Fold } from "../alert/Fold";
import { usePages } from "../api/useData";
import { SeverityBadge, StatusBadge } from "../common/badges";
import { PageLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { Ago } from "../common/Time";
import { reopenAlerts, resolveAlerts } from "../common/triage";
import { number, shortened } from "../common/words";
import { graphql } from "../generated";
import { useSplit } from "./split";

const PAGE = 20;

const ALERTS = graphql(`
  query IncidentAlerts($id: ID!, $first: Int!, $after: String) {
    node(id: $id) {
      __typename
      ... on Incident {
        alerts(orderBy: OPENED, first: $first, after: $after) {
          nodes {
            id
            summary
            severity
            status
            openedAt
            canWork
            fold {
              ...FoldReasons
            }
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

export function useIncidentAlerts(id: string) {
  return usePages(ALERTS, { id, first: PAGE }, (it) => nodeOf(it, "Incident")?.alerts);
}

interface Props {
  pages: ReturnType<typeof useIncidentAlerts>;
  rootId: string | undefined;
  about: string;
}

export function IncidentAlerts({ pages, rootId, about }: Props) {
  const [ids, setIds] = useState<string[]>([]);
  const split = useSplit();
  const clear = () => setIds([]);
  // A short list reads as the story went. A long one pages from the newest.
  const isShort = !pages.loadMore && (pages.data?.length ?? 0) <= PAGE;
  // The earliest of a split becomes its root.
  const chosen = pages.data?.filter((it) => ids.includes(it.id)).toReversed() ?? [];
  const open = chosen.filter((it) => it.status === "OPEN");
  const closed = chosen.filter((it) => it.status !== "OPEN");
  const followers = chosen.filter((it) => it.id !== rootId);
  const hasChoice = pages.data?.some((it) => it.canWork);

  function action(verb: string, alerts: typeof chosen, act: typeof resolveAlerts) {
    return (
      alerts.length > 0 && (
        <Button variant="default" size="xs" onClick={() => act(alerts, clear)}>
          {verb} {number(alerts.length)}
        </Button>
      )
    );
  }

  const actions = (
    <>
      {action("Resolve", open, resolveAlerts)}
      {action("Reopen", closed, reopenAlerts)}
      {action("Split off", followers, split)}
    </>
  );
  return (
    <Section title="Alerts" about={about} actions={chosen.length > 0 && actions}>
      <Await of={pages}>
        {(alerts) => (
          <Rows>
            {(isShort ? alerts.toReversed() : alerts).map(({ id, summary, ...alert }) => (
              <Row
                key={id}
                before={
                  hasChoice && (
                    <Checkbox
                      mt={1}
                      aria-label={`Select ${shortened(summary)}`}
                      disabled={!alert.canWork}
                      checked={ids.includes(id)}
                      onChange={({ target }) =>
                        setIds(target.checked ? [...ids, id] : ids.filter((it) => it !== id))
                      }
                    />
                  )
                }
              >
                <Text component="div" size="sm" fw={550} lineClamp={3}>
                  <PageLink to={`/alerts/${id}`}>{summary}</PageLink>
                </Text>
                <Group gap={6} my={4} fz="xs" c="dimmed">
                  {id === rootId && <Badge variant="filled">Cause</Badge>}
                  <SeverityBadge severity={alert.severity} />
                  <StatusBadge status={alert.status} />
                  <Ago at={alert.openedAt} />
                </Group>
                {alert.fold && <Fold fold={alert.fold} />}
              </Row>
            ))}
          </Rows>
        )}
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
