import { Badge, Group, Text } from "@mantine/core";
import { EnvironmentBadge, SEVERITY_COLORS } from "../common/badges";
import { KindIcon } from "../common/kinds";
import { Aside, joined } from "../common/layout";
import { EntityLink } from "../common/links";
import { Row } from "../common/Rows";
import { counted, humanised, nameList, number } from "../common/words";
import { graphql } from "../generated";
import type { EntityRowFragment } from "../generated/graphql";
import { Bell } from "./Bell";

graphql(`
  fragment EntityRow on Entity {
    ...EntityName
    kind
    environment
    openAlertCount
    openSeverity
    qualityScore
    dataSource {
      name
    }
    owners {
      name
    }
    recipientConfig {
      count
    }
  }
`);

export function OpenAlerts({
  of,
}: {
  of: Pick<EntityRowFragment, "openSeverity" | "openAlertCount">;
}) {
  return (
    of.openSeverity && (
      <Badge color={SEVERITY_COLORS[of.openSeverity]}>
        {counted(of.openAlertCount, "open alert")}
      </Badge>
    )
  );
}

export function kindOf(entity: Pick<EntityRowFragment, "kind" | "isPlaceholder">): string {
  return entity.isPlaceholder ? "Only referred to so far" : humanised(entity.kind);
}

export function EntityRow({ entity }: { entity: EntityRowFragment }) {
  const { qualityScore, dataSource, owners } = entity;
  return (
    <Row before={<KindIcon kind={entity.kind} />} after={<Bell entity={entity} isInList />}>
      <Group gap="2px 8px">
        <Text component="div" size="sm" fw={550} lineClamp={2}>
          <EntityLink entity={entity} />
        </Text>
        <EnvironmentBadge name={entity.environment} />
        <OpenAlerts of={entity} />
      </Group>
      <Aside>
        {joined([
          kindOf(entity),
          dataSource?.name,
          owners.length > 0 && `owned by ${nameList(owners)}`,
          qualityScore != null && `quality ${number(qualityScore)}%`,
        ])}
      </Aside>
    </Row>
  );
}
