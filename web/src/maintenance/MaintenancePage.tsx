import { Button } from "@mantine/core";
import { IconBell, IconPlus, IconTool } from "@tabler/icons-react";
import { useArrivals } from "../activity/useArrivals";
import { usePages } from "../api/useData";
import { Page, Section } from "../common/Page";
import { PagedRows, Rows } from "../common/Rows";
import { Await, Empty, LoadMore } from "../common/states";
import { graphql } from "../generated";
import { useViewer } from "../session/viewer";
import { HaltRow } from "./HaltRow";
import { useRefreshAt } from "./useRefreshAt";
import { openWindowForm } from "./WindowForm";
import { WindowRow } from "./WindowRow";

const WINDOWS = graphql(`
  query MaintenanceWindows($after: String) {
    maintenanceWindows(after: $after) {
      nodes {
        ...WindowRow
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const HALTS = graphql(`
  query MaintenanceHalts($after: String) {
    haltsInForce(after: $after) {
      nodes {
        __typename
        ...HaltRow
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export default function MaintenancePage() {
  const { isEditor } = useViewer();
  const windows = usePages(WINDOWS, {}, (it) => it.maintenanceWindows);
  const inForce = usePages(HALTS, {}, (it) => it.haltsInForce);
  const halts = inForce.data?.filter((it) => it.__typename === "Halt") ?? [];
  useArrivals({ kinds: ["HALTS_CHANGED"] }, false);
  useRefreshAt([
    ...halts.map((it) => it.endsAt),
    ...(windows.data ?? []).flatMap((it) => [it.startsAt, it.endsAt]),
  ]);

  const create = (
    <Button leftSection={<IconPlus size={16} />} onClick={() => openWindowForm()}>
      New window
    </Button>
  );
  return (
    <Page
      title="Maintenance"
      about="What is holding alerts back, and until when. Recoveries are never held."
      actions={isEditor && create}
    >
      <Section title="Maintenance windows">
        <PagedRows
          of={windows}
          empty={
            <Empty icon={IconTool} title="No window is in force or planned">
              A window quiets a data source, a tag, or an entity and all downstream of it.
            </Empty>
          }
        >
          {(window) => <WindowRow key={window.id} window={window} />}
        </PagedRows>
      </Section>
      <Section title="Halts">
        <Await of={inForce}>
          {() =>
            halts.length || inForce.loadMore ? (
              <Rows>
                {halts.map((halt) => (
                  <HaltRow key={halt.entity.id + halt.type} halt={halt} namesEntity />
                ))}
              </Rows>
            ) : (
              <Empty icon={IconBell} title="Nothing is halted">
                A halt quiets one entity. Set it from that entity or from its alert.
              </Empty>
            )
          }
        </Await>
        <LoadMore of={inForce} />
      </Section>
    </Page>
  );
}
