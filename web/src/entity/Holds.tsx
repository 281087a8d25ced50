import { Button } from "@mantine/core";
import { useArrivals } from "../activity/useArrivals";
import { usePages } from "../api/useData";
import { Nothing } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { graphql } from "../generated";
import type { EntityPageFragment } from "../generated/graphql";
import { HaltRow } from "../maintenance/HaltRow";
import { useRefreshAt } from "../maintenance/useRefreshAt";
import { openWindowForm } from "../maintenance/WindowForm";
import { WindowRow } from "../maintenance/WindowRow";
import { useViewer } from "../session/viewer";

const WINDOWS = graphql(`
  query EntityWindows($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Entity {
        maintenanceWindows(first: 10, after: $after) {
          nodes {
            ...WindowRow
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

export function Holds({ entity: { id, haltConfig } }: { entity: EntityPageFragment }) {
  const { isEditor } = useViewer();
  const pages = usePages(WINDOWS, { id }, (it) => nodeOf(it, "Entity")?.maintenanceWindows);
  // A window's event is not on each entity that it covers.
  useArrivals({ kinds: ["HALTS_CHANGED"] }, false);
  useRefreshAt([
    ...haltConfig.halts.map((it) => it.endsAt),
    ...(pages.data ?? []).flatMap((it) => [it.startsAt, it.endsAt]),
  ]);
  const create = (
    <Button variant="default" size="compact-sm" onClick={() => openWindowForm(id)}>
      New window
    </Button>
  );
  return (
    <Section title="Halts and maintenance" actions={isEditor && create}>
      <Await of={pages}>
        {(windows) =>
          windows.length || haltConfig.halts.length ? (
            <Rows>
              {haltConfig.halts.map((halt) => (
                <HaltRow key={halt.type} halt={halt} />
              ))}
              {windows.map((window) => (
                <WindowRow key={window.id} window={window} />
              ))}
            </Rows>
          ) : (
            <Nothing>It has no halt, and no window covers it.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
