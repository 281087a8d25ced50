import { Badge, Button, Group, Text } from "@mantine/core";
import { announce, announceRefusals, mutate } from "../api/useAction";
import { confirm } from "../common/confirm";
import { Aside } from "../common/layout";
import { EntityLink } from "../common/links";
import { Row } from "../common/Rows";
import { Instant } from "../common/Time";
import { ALERT_TYPES } from "../common/words";
import { graphql } from "../generated";
import type { WindowRowFragment } from "../generated/graphql";
import { useViewer } from "../session/viewer";

graphql(`
  fragment WindowRow on MaintenanceWindow {
    id
    reason
    types
    startsAt
    endsAt
    isInForce
    setBy {
      name
    }
    dataSource {
      name
    }
    tag {
      name
    }
    downstreamOf {
      ...EntityName
    }
  }
`);

const END = graphql(`
  mutation MaintenanceEnd($id: ID!) {
    maintenanceWindowEnd(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

function end({ id, isInForce, reason }: WindowRowFragment) {
  confirm({
    title: isInForce ? "End this window now?" : "Call off this window?",
    text: isInForce ? `What still fails opens at once. Its reason: ${reason}` : reason,
    verb: isInForce ? "End window" : "Call off",
    isDangerous: true,
    async act() {
      const { refusals } = await mutate(END, { id });
      announceRefusals(refusals);
      if (!refusals.length) announce(`The window ${isInForce ? "has ended" : "is called off"}.`);
    },
  });
}

function Target({ window: { dataSource, tag, downstreamOf } }: { window: WindowRowFragment }) {
  if (!downstreamOf) return tag ? `all that is tagged ${tag.name}` : `all of ${dataSource?.name}`;
  return (
    <>
      <EntityLink entity={downstreamOf} /> and all downstream
    </>
  );
}

export function WindowRow({ window }: { window: WindowRowFragment }) {
  const { isEditor } = useViewer();
  const isEveryType = window.types.length === Object.keys(ALERT_TYPES).length;
  const button = (
    <Button variant="default" size="compact-sm" onClick={() => end(window)}>
      {window.isInForce ? "End" : "Call off"}
    </Button>
  );
  return (
    <Row after={isEditor && button}>
      <Group gap="2px 8px">
        <Text size="sm" fw={550} lineClamp={4}>
          {window.reason}
        </Text>
        <Badge color={window.isInForce ? "violet" : "gray"}>
          {window.isInForce ? "In force" : "To come"}
        </Badge>
      </Group>
      <Text size="sm">
        {isEveryType ? "Every alert" : window.types.map((it) => ALERT_TYPES[it]).join(", ")} on{" "}
        <Target window={window} />
      </Text>
      <Aside>
        <Instant at={window.startsAt} /> to <Instant at={window.endsAt} /> · set by{" "}
        {window.setBy.name}
      </Aside>
    </Row>
  );
}
