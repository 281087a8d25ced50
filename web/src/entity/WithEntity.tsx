import type { ReactNode } from "react";
import { useData } from "../api/useData";
import { nodeOf } from "../common/nodes";
import { Await, NotFound } from "../common/states";
import { graphql } from "../generated";
import type { EntityPageFragment } from "../generated/graphql";

graphql(`
  fragment EntityPage on Entity {
    ...EntityName
    oddrn
    aliases
    kind
    environment
    severity
    runbookUrl
    deletedAt
    canWork
    openAlertCount
    openSeverity
    qualityScore
    owners {
      name
    }
    assignedOwners {
      name
    }
    tags {
      name
    }
    assignedTags {
      name
    }
    dataSource {
      name
      health {
        isUnhealthy
      }
    }
    namespace {
      name
    }
    parent {
      ...EntityName
    }
    datasets {
      ...EntityName
    }
    groups(first: 10) {
      totalCount
      nodes {
        ...EntityName
      }
    }
    tests(first: 1) {
      totalCount
    }
    members(first: 1) {
      totalCount
    }
    runs(first: 1) {
      nodes {
        name
      }
    }
    shape {
      description
      rowCount
      sql
      links {
        name
        url
      }
      fields {
        oddrn
      }
    }
    haltConfig {
      ...Halts
    }
    recipientConfig {
      count
      availableScopes
    }
    watch {
      ...Watch
    }
    suitePolicy {
      ...SuitePolicy
    }
  }
`);

const ENTITY = graphql(`
  query EntityPage($id: ID!) {
    node(id: $id) {
      __typename
      ...EntityPage
    }
  }
`);

interface Props {
  id: string;
  children: (entity: EntityPageFragment) => ReactNode;
}

/** The entity as it is now, for its page and for its forms. */
export function WithEntity({ id, children }: Props) {
  return (
    <Await of={useData(ENTITY, { id })}>
      {(data) => {
        const entity = nodeOf(data, "Entity");
        return entity ? children(entity) : <NotFound />;
      }}
    </Await>
  );
}
