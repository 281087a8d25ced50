import { Accordion, Stack, Text } from "@mantine/core";
import { usePages } from "../api/useData";
import { Facts, Nothing, Verbatim } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Await, LoadMore } from "../common/states";
import { Instant } from "../common/Time";
import { number } from "../common/words";
import { graphql } from "../generated";
import { DetailFacts } from "./Details";
import { SchemaDiff } from "./SchemaDiff";

const KEPT = 200;

const OCCURRENCES = graphql(`
  query AlertOccurrences($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Alert {
        occurrences(first: 10, after: $after) {
          nodes {
            id
            number
            description
            occurredAt
            details {
              ...Details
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

export function Occurrences({ alertId, count }: { alertId: string; count: number }) {
  const pages = usePages(OCCURRENCES, { id: alertId }, (it) => nodeOf(it, "Alert")?.occurrences);
  const about = count > KEPT && `The first and last 100 of ${number(count)} are kept.`;
  return (
    <Section title="Occurrences" about={about}>
      <Await of={pages}>
        {(occurrences) =>
          occurrences.length ? (
            <Accordion multiple variant="contained">
              {occurrences.map(({ id, details, description, ...occurrence }) => (
                <Accordion.Item key={id} value={id}>
                  <Accordion.Control styles={{ label: { paddingBlock: 8 } }}>
                    <Text component="span" size="sm" fw={550}>
                      No. {number(occurrence.number)} · <Instant at={occurrence.occurredAt} />
                    </Text>
                    <Text component="span" display="block" size="xs" c="dimmed" truncate>
                      {description}
                    </Text>
                  </Accordion.Control>
                  <Accordion.Panel>
                    {details.__typename === "SchemaChangeDetails" ? (
                      <SchemaDiff findings={details.findings} />
                    ) : (
                      <Stack gap="xs">
                        <Verbatim>{description}</Verbatim>
                        <Facts>
                          <DetailFacts details={details} />
                        </Facts>
                      </Stack>
                    )}
                  </Accordion.Panel>
                </Accordion.Item>
              ))}
            </Accordion>
          ) : (
            <Nothing>They have aged out.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
