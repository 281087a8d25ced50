import { Badge, Button, Group, Paper, Stack, Tabs, Text } from "@mantine/core";
import { IconBellPause } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useParams, useSearchParams } from "react-router";
import { ActivityFilters, useActivityFilter } from "../activity/ActivityFilters";
import { ActivityList } from "../activity/ActivityList";
import { useLiveRefresh } from "../api/useLiveRefresh";
import { EnvironmentBadge } from "../common/badges";
import { joined } from "../common/layout";
import { nameOf } from "../common/links";
import { Page } from "../common/Page";
import { number, shortened } from "../common/words";
import type { AlertType, EntityPageFragment } from "../generated/graphql";
import { Lineage } from "../lineage/Lineage";
import { openHaltForm } from "../maintenance/HaltForm";
import { Bell } from "./Bell";
import { Deleted } from "./Deleted";
import { EntityAlerts } from "./EntityAlerts";
import { kindOf, OpenAlerts } from "./EntityRow";
import { Fields } from "./Fields";
import { Overview } from "./Overview";
import { Related } from "./Related";
import { Runs } from "./Runs";
import { WithEntity } from "./WithEntity";

function Activity({ id }: { id: string }) {
  return (
    <Stack>
      <ActivityFilters isOfOneEntity />
      <Paper withBorder p="md">
        <ActivityList filter={useActivityFilter()} hereId={id} />
      </Paper>
    </Stack>
  );
}

interface Tab {
  label: string;
  panel: ReactNode;
  /** A tab that counts is left out while it has nothing. */
  count?: number;
}

function tabsOf(entity: EntityPageFragment): Tab[] {
  const { id, kind } = entity;
  const grouped = kind === "TEST_SUITE" || kind === "BUSINESS_RULE" ? "Tests" : "Members";
  const tabs = [
    { label: "Overview", panel: <Overview entity={entity} /> },
    { label: "Alerts", panel: <EntityAlerts id={id} /> },
    { label: "Lineage", panel: <Lineage entityId={id} up={4} down={4} /> },
    { label: "Checks", panel: <Related id={id} title="Checks" />, count: entity.tests.totalCount },
    {
      label: grouped,
      panel: <Related id={id} title={grouped} isMembers />,
      count: entity.members.totalCount,
    },
    { label: "Columns", panel: <Fields id={id} />, count: entity.shape?.fields?.length ?? 0 },
    ...(entity.runs.nodes.length ? [{ label: "Runs", panel: <Runs id={id} /> }] : []),
    { label: "Activity", panel: <Activity id={id} /> },
  ];
  return tabs.filter((it) => it.count !== 0);
}

function likelyHalt({ kind, tests }: EntityPageFragment): AlertType[] {
  if (kind === "JOB" || kind === "DAG") return ["FAILED_JOB"];
  return kind === "TEST" || kind === "TEST_SUITE" || tests.totalCount ? ["FAILED_DQ_TEST"] : [];
}

function Entity({ entity }: { entity: EntityPageFragment }) {
  const { dataSource, namespace, deletedAt } = entity;
  const [params, setParams] = useSearchParams();
  useLiveRefresh({ entityIds: [entity.id] });
  const tabs = tabsOf(entity).map((it) => ({ ...it, value: it.label.toLowerCase() }));
  const shown = tabs.find((it) => it.value === params.get("tab"))?.value ?? "overview";

  const standing = (
    <Group gap="4px 8px">
      <Text size="sm">
        {joined([kindOf(entity), ...new Set([dataSource?.name, namespace?.name])])}
      </Text>
      <EnvironmentBadge name={entity.environment} />
      <OpenAlerts of={entity} />
      {entity.haltConfig.halts.length > 0 && <Badge color="violet">Halted</Badge>}
      {dataSource?.health.isUnhealthy && <Badge color="yellow">Its source is not reporting</Badge>}
      {deletedAt && <Badge color="red">Deleted</Badge>}
    </Group>
  );
  const actions = (
    <>
      <Bell entity={entity} />
      {entity.canWork && (
        <Button
          variant="default"
          leftSection={<IconBellPause size={16} />}
          onClick={() => openHaltForm(entity, likelyHalt(entity))}
        >
          Halt
        </Button>
      )}
    </>
  );
  return (
    <Page title={shortened(nameOf(entity))} about={standing} actions={!deletedAt && actions}>
      {deletedAt && <Deleted id={entity.id} at={deletedAt} canWork={entity.canWork} />}
      <Tabs value={shown} onChange={(tab) => tab && setParams({ tab })} keepMounted={false}>
        <Tabs.List mb="md">
          {tabs.map(({ value, label, count }) => (
            <Tabs.Tab key={value} value={value} px={{ base: 8, sm: "md" }}>
              {label}{" "}
              {count && (
                <Text span c="dimmed" size="xs" lh={1}>
                  {number(count)}
                </Text>
              )}
            </Tabs.Tab>
          ))}
        </Tabs.List>
        {tabs.map(({ value, panel }) => (
          <Tabs.Panel key={value} value={value}>
            {panel}
          </Tabs.Panel>
        ))}
      </Tabs>
    </Page>
  );
}

export default function EntityPage() {
  const { id = "" } = useParams();
  return (
    <WithEntity key={id} id={id}>
      {(entity) => <Entity entity={entity} />}
    </WithEntity>
  );
}
