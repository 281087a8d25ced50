import { Group, Stack, Title } from "@mantine/core";
import { type ReactNode } from "react";
import { usePages } from "../api/useData";
import { Aside, Nothing } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Await, LoadMore } from "../common/states";
import { Instant } from "../common/Time";
import { usePolling } from "../common/usePolling";
import { humanised } from "../common/words";
import { graphql } from "../generated";
import { useViewer } from "../session/viewer";
import { Audiences } from "./Audiences";

const UNSETTLED_SECONDS = 10;

const DECISIONS = graphql(`
  query AlertDecisions($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Alert {
        decisions(first: 6, after: $after) {
          nodes {
            event
            kind
            at
            audiences {
              ...Audience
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

export function Told({ alertId, chooser }: { alertId: string; chooser?: ReactNode }) {
  const { isAdmin } = useViewer();
  const pages = usePages(DECISIONS, { id: alertId }, (it) => nodeOf(it, "Alert")?.decisions);
  const isSending = pages.data?.some((it) =>
    it.audiences.some(({ delivery }) => delivery?.status === "PENDING"),
  );
  usePolling(isSending ? UNSETTLED_SECONDS : null);

  return (
    <Section title="Who was told" about={!isAdmin && "The channels, and you. Admins see everyone."}>
      {chooser}
      <Await of={pages}>
        {(decisions) =>
          decisions.length ? (
            decisions.map((decision) => (
              <Stack key={decision.event} gap={6} mb={4}>
                <Group gap="xs" align="baseline">
                  <Title order={3}>{humanised(decision.kind)}</Title>
                  <Aside>
                    <Instant at={decision.at} />
                  </Aside>
                </Group>
                <Audiences audiences={decision.audiences} />
              </Stack>
            ))
          ) : (
            <Nothing>No message about this alert is on record.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
