import { MultiSelect, Select, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { finishForm, Form, openForm } from "../common/forms";
import { NamedSelect } from "../common/NamedPicker";
import { EntityPicker } from "../common/pickers";
import { fromLocalInput, TIME_ZONE } from "../common/Time";
import { unlessEmpty } from "../common/useAddress";
import { ALERT_TYPES, optionsOf } from "../common/words";
import { graphql } from "../generated";
import type { AlertType, MaintenanceTargetInput } from "../generated/graphql";
import { endInput, Until, USUAL_END } from "./Until";

const CREATE = graphql(`
  mutation MaintenanceCreate($input: MaintenanceWindowCreateInput!) {
    maintenanceWindowCreate(input: $input) {
      userErrors {
        message
      }
    }
  }
`);

const TARGETS = {
  dataSourceId: "A data source",
  tagId: "All that has a tag",
  downstreamOfEntityId: "An entity and all downstream",
};

function WindowForm({ entityId }: { entityId?: string }) {
  const [kind, setKind] = useState<keyof typeof TARGETS>(
    entityId ? "downstreamOfEntityId" : "dataSourceId",
  );
  const [targetId, setTargetId] = useState(entityId ?? null);
  const [reason, setReason] = useState("");
  const [types, setTypes] = useState<AlertType[]>([]);
  const [start, setStart] = useState("");
  const [end, setEnd] = useState(USUAL_END);
  const create = useAction(CREATE, { isInForm: true });
  const until = endInput(end);

  async function submit() {
    if (!until) return;
    const target = { [kind]: targetId } as unknown as MaintenanceTargetInput;
    const startsAt = fromLocalInput(start);
    const input = { target, reason, until, startsAt, types: unlessEmpty(types) };
    if (await create.run({ input })) finishForm("The maintenance window is set.");
  }

  return (
    <Form
      verb="Set window"
      onSubmit={submit}
      of={create}
      isDisabled={!targetId || !reason.trim() || !until}
    >
      <Textarea
        label="Reason"
        description="For those who wonder at the silence."
        autosize
        data-autofocus
        value={reason}
        onChange={(event) => setReason(event.target.value)}
      />
      <Select
        label="Covers"
        data={optionsOf(TARGETS)}
        allowDeselect={false}
        value={kind}
        onChange={(chosen) => {
          setKind(chosen ?? kind);
          setTargetId(null);
        }}
      />
      {kind === "downstreamOfEntityId" ? (
        <EntityPicker label="Entity" value={targetId} onChange={setTargetId} />
      ) : (
        <NamedSelect
          key={kind}
          listing={kind === "tagId" ? "tags" : "dataSources"}
          label={kind === "tagId" ? "Tag" : "Data source"}
          allowDeselect={false}
          value={targetId}
          onChange={setTargetId}
        />
      )}
      <MultiSelect
        label="Alert types"
        placeholder={types.length ? undefined : "Every type"}
        data={optionsOf(ALERT_TYPES)}
        value={types}
        onChange={setTypes}
      />
      <TextInput
        type="datetime-local"
        label={`Starts (${TIME_ZONE})`}
        description="Leave it empty to start now."
        value={start}
        onChange={(event) => setStart(event.target.value)}
      />
      <Until end={end} onChange={setEnd} />
    </Form>
  );
}

export function openWindowForm(entityId?: string) {
  openForm("New maintenance window", <WindowForm entityId={entityId} />);
}
