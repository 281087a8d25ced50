import { Button, Text } from "@mantine/core";
import { announce, announceRefusals, mutate } from "../api/useAction";
import { confirm } from "../common/confirm";
import { Aside } from "../common/layout";
import { EntityLink, nameOf } from "../common/links";
import { Row } from "../common/Rows";
import { Ago, Instant } from "../common/Time";
import { ALERT_TYPES } from "../common/words";
import { graphql } from "../generated";
import type { HaltRowFragment } from "../generated/graphql";

graphql(`
  fragment HaltRow on Halt {
    type
    endsAt
    setAt
    setBy {
      name
    }
    entity {
      ...EntityName
      canWork
      haltConfig {
        version
      }
    }
  }
`);

export const UPDATE_HALTS = graphql(`
  mutation HaltsUpdate($entityId: ID!, $input: HaltConfigUpdateInput!) {
    haltConfigUpdate(entityId: $entityId, input: $input) {
      userErrors {
        code
        message
      }
    }
  }
`);

const CHANGED = "Someone has just changed these halts, so nothing was ended. Look at them again.";

function end({ entity, type }: HaltRowFragment) {
  confirm({
    title: "End this halt?",
    text: `If ${nameOf(entity)} still fails, its alert opens at once and people are told.`,
    verb: "End halt",
    async act() {
      const input = { expectedVersion: entity.haltConfig.version, clear: [type] };
      const { refusals } = await mutate(UPDATE_HALTS, { entityId: entity.id, input });
      announceRefusals(
        refusals.map((it) => (it.code === "STALE_VERSION" ? { message: CHANGED } : it)),
      );
      if (!refusals.length) announce("The halt has ended.");
    },
  });
}

export function HaltRow({ halt, namesEntity }: { halt: HaltRowFragment; namesEntity?: boolean }) {
  const button = (
    <Button variant="default" size="compact-sm" onClick={() => end(halt)}>
      End
    </Button>
  );
  return (
    <Row after={halt.entity.canWork && button}>
      <Text size="sm" fw={550}>
        {ALERT_TYPES[halt.type]} alerts are halted
        {namesEntity && (
          <>
            {" on "}
            <EntityLink entity={halt.entity} />
          </>
        )}
      </Text>
      <Aside>
        Until <Instant at={halt.endsAt} /> · set by {halt.setBy.name} <Ago at={halt.setAt} />
      </Aside>
    </Row>
  );
}
