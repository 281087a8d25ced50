import { Text } from "@mantine/core";
import { usePages } from "../api/useData";
import { KindIcon } from "../common/kinds";
import { Nothing } from "../common/layout";
import { EntityLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { graphql } from "../generated";
import { EntityRow } from "./EntityRow";
import { RunBadge, RunOutcome } from "./Runs";

graphql(`
  fragment RelatedPage on EntityConnection {
    nodes {
      ...EntityRow
      runs(first: 1) {
        nodes {
          ...Run
        }
      }
    }
    pageInfo {
      hasNextPage
      endCursor
    }
  }
`);

const RELATED = graphql(`
  query EntityRelated($id: ID!, $isMembers: Boolean!, $after: String) {
    node(id: $id) {
      __typename
      ... on Entity {
        tests(after: $after) @skip(if: $isMembers) {
          ...RelatedPage
        }
        members(after: $after) @include(if: $isMembers) {
          ...RelatedPage
        }
      }
    }
  }
`);

interface Props {
  id: string;
  title: string;
  isMembers?: boolean;
}

/** Its members, or else its tests. A check comes with its latest result. */
export function Related({ id, title, isMembers = false }: Props) {
  const pages = usePages(RELATED, { id, isMembers }, (result) => {
    const entity = nodeOf(result, "Entity");
    return entity?.tests ?? entity?.members;
  });
  return (
    <Section title={title}>
      <Await of={pages}>
        {(entities) => (
          <Rows>
            {entities.map((entity) => {
              const [run] = entity.runs.nodes;
              return entity.kind === "TEST" || entity.kind === "DATA_CONTRACT" ? (
                <Row
                  key={entity.id}
                  before={<KindIcon kind={entity.kind} />}
                  after={<RunBadge run={run} />}
                >
                  <Text component="div" size="sm" fw={550} lineClamp={2}>
                    <EntityLink entity={entity} />
                  </Text>
                  {run && <RunOutcome run={run} />}
                </Row>
              ) : (
                <EntityRow key={entity.id} entity={entity} />
              );
            })}
          </Rows>
        )}
      </Await>
      {pages.data?.length === 0 && <Nothing>It has none.</Nothing>}
      <LoadMore of={pages} />
    </Section>
  );
}
