import { MultiSelect, Select, Textarea, TextInput } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { useNamed } from "../common/NamedPicker";
import { fromLocalInput, TIME_ZONE } from "../common/Time";
import { ALERT_TYPES, optionsOf } from "../common/words";
import { finishForm, Form, openForm } from "../entity/forms";
import { distinct, EntityPicker, useTyped, type Choice } from "../entity/pickers";
import { unlessEmpty } from "../entity/useAddress";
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

function NamedTarget({ isTag, onChange }: { isTag: boolean; onChange: (id: string) => void }) {
  const { search, props } = useTyped();
  const [chosen, setChosen] = useState<Choice>();
  const found = useNamed(isTag ? "tags" : "dataSources", search);
  return (
    <Select
      {...props}
      label={isTag ? "Tag" : "Data source"}
      allowDeselect={false}
      data={distinct([...found.map((it) => ({ value: it.id, label: it.name })), chosen])}
      onChange={(_, option) => {
        if (!option) return;
        setChosen(option);
        onChange(option.value);
      }}
    />
  );
}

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
      submit={submit}
      refusals={create.refusals}
      isIncomplete={!targetId || !reason.trim() || !until}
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
        <NamedTarget key={kind} isTag={kind === "tagId"} onChange={setTargetId} />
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
