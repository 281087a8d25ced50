import { Text } from "@mantine/core";
import { usePages } from "../api/useData";
import { KindIcon } from "../common/kinds";
import { Aside, joined, Nothing } from "../common/layout";
import { EntityLink } from "../common/links";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { counted, humanised, nameList } from "../common/words";
import { graphql } from "../generated";
import type { RadiusFragment } from "../generated/graphql";

graphql(`
  fragment Radius on BlastRadius {
    totalCount
    dashboardCount
    isNarrowed
    unhealthySources {
      name
    }
    owners(first: 10) {
      totalCount
      nodes {
        name
      }
    }
    entities(first: 8, after: $after) {
      nodes {
        distance
        entity {
          ...EntityName
          kind
        }
        owners {
          name
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const RADIUS = graphql(`
  query BlastRadius($id: ID!, $after: String) {
    node(id: $id) {
      ... on Incident {
        blastRadius {
          ...Radius
        }
      }
      ... on Alert {
        blastRadius {
          ...Radius
        }
      }
      ... on Entity {
        blastRadius {
          ...Radius
        }
      }
    }
  }
`);

function inWords({ totalCount, dashboardCount, owners }: RadiusFragment): string {
  const dashboards = dashboardCount ? `, including ${counted(dashboardCount, "dashboard")}` : "";
  const rest = owners.totalCount - owners.nodes.length;
  const others = rest ? ` and ${counted(rest, "other")}` : "";
  const whose = owners.totalCount ? ` Owners: ${nameList(owners.nodes)}${others}.` : "";
  return `${counted(totalCount, "entity", "entities")} downstream${dashboards}.${whose}`;
}

/** Of an incident, an alert or an entity. */
export function BlastRadius({ id }: { id: string }) {
  // Each page is one item, so that an empty radius still has its warnings.
  const pages = usePages(RADIUS, { id }, ({ node }) =>
    node && "blastRadius" in node
      ? { nodes: [node.blastRadius], pageInfo: node.blastRadius.entities.pageInfo }
      : null,
  );
  const radius = pages.data?.[0];
  return (
    <Section title="Blast radius" about={radius?.totalCount ? inWords(radius) : null}>
      <Await of={pages}>
        {(all) => (
          <Rows>
            {all
              .flatMap((it) => it.entities.nodes)
              .map(({ entity, distance, owners }) => (
                <Row
                  key={entity.id}
                  before={<KindIcon kind={entity.kind} />}
                  after={counted(distance, "hop")}
                >
                  <Text component="div" size="sm" lineClamp={2}>
                    <EntityLink entity={entity} />
                  </Text>
                  <Aside>{joined([humanised(entity.kind), nameList(owners)])}</Aside>
                </Row>
              ))}
          </Rows>
        )}
      </Await>
      {radius?.totalCount === 0 && <Nothing>Nothing downstream is affected.</Nothing>}
      <LoadMore of={pages} />
      {radius?.isNarrowed && <Aside>Only what reads the changed columns is counted.</Aside>}
      {!!radius?.unhealthySources.length && (
        <Aside>
          There may be more, as these are not reporting: {nameList(radius.unhealthySources)}.
        </Aside>
      )}
    </Section>
  );
}
