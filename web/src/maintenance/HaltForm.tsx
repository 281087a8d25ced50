import { Checkbox, SimpleGrid, Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { useData } from "../api/useData";
import { finishForm, Form, openForm } from "../common/forms";
import { Nothing } from "../common/layout";
import { nameOf } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Await } from "../common/states";
import { instant } from "../common/Time";
import { useSeen } from "../common/useDraft";
import { ALERT_TYPES, optionsOf } from "../common/words";
import { graphql } from "../generated";
import type { AlertType, EntityNameFragment, HaltsFragment } from "../generated/graphql";
import { UPDATE_HALTS } from "./HaltRow";
import { endInput, Until, USUAL_END } from "./Until";

graphql(`
  fragment Halts on HaltConfig {
    version
    halts {
      ...HaltRow
    }
  }
`);

const HALTS = graphql(`
  query HaltFormHalts($id: ID!) {
    node(id: $id) {
      __typename
      ... on Entity {
        haltConfig {
          ...Halts
        }
      }
    }
  }
`);

interface Props {
  entity: EntityNameFragment;
  suggested: AlertType[];
}

function Fields({ entity, suggested, config }: Props & { config: HaltsFragment }) {
  const [types, setTypes] = useState(suggested);
  const [end, setEnd] = useState(USUAL_END);
  const seen = useSeen(config.version);
  const update = useAction(UPDATE_HALTS, { isInForm: true });
  const until = endInput(end);

  async function submit() {
    if (!until) return;
    const input = {
      expectedVersion: config.version,
      halts: types.map((type) => ({ type, until })),
    };
    if (await update.run({ entityId: entity.id, input })) finishForm("Alerts are halted.");
  }

  const inForce = config.halts.map((halt) => (
    <Text key={halt.type} size="sm">
      {halt.setBy.name} halted “{ALERT_TYPES[halt.type]}” until {instant(halt.endsAt)}.
      {types.includes(halt.type) && " Yours would replace that."}
    </Text>
  ));
  return (
    <Form
      verb="Halt"
      onSubmit={submit}
      of={update}
      isDisabled={!types.length || !until}
      conflict={{ ...seen, now: inForce.length ? inForce : "No halt is in force now." }}
    >
      <Nothing>
        New alerts on {nameOf(entity)} are held back. Recoveries still arrive, and what still fails
        at the end opens then.
      </Nothing>
      <Checkbox.Group label="Alert types" value={types} onChange={setTypes}>
        <SimpleGrid cols={2} spacing="xs" mt={6}>
          {optionsOf(ALERT_TYPES).map((option) => (
            <Checkbox key={option.value} {...option} />
          ))}
        </SimpleGrid>
      </Checkbox.Group>
      <Until end={end} onChange={setEnd} />
      {!seen.isStale && inForce}
    </Form>
  );
}

function HaltForm(props: Props) {
  return (
    <Await of={useData(HALTS, { id: props.entity.id })}>
      {(data) => {
        const config = nodeOf(data, "Entity")?.haltConfig;
        return config && <Fields {...props} config={config} />;
      }}
    </Await>
  );
}

export function openHaltForm(entity: EntityNameFragment, suggested: AlertType[]) {
  openForm("Halt alerts", <HaltForm entity={entity} suggested={suggested} />);
}
