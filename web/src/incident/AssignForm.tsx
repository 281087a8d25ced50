import { Button, Stack, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconUser, IconUserOff } from "@tabler/icons-react";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { finishForm, openForm } from "../common/forms";
import { Nothing } from "../common/layout";
import { usePeople } from "../common/people";
import { Refusals } from "../common/states";
import { graphql } from "../generated";
import type { HandlingFragment } from "../generated/graphql";

const ASSIGN = graphql(`
  mutation HandlingAssign($id: ID!, $userId: ID) {
    incidentAssign(id: $id, userId: $userId) {
      userErrors {
        message
      }
    }
  }
`);

interface Person {
  id: string;
  name: string;
}

interface Props {
  incident: HandlingFragment;
  viewer: Person;
  canListPeople: boolean;
}

function AssignForm({ incident, viewer, canListPeople }: Props) {
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const people = usePeople(canListPeople ? search : null);
  const assign = useAction(ASSIGN, { isInForm: true });

  function choice(person: Person | null, label: string) {
    async function choose() {
      if (await assign.run({ id: incident.id, userId: person?.id ?? null })) {
        finishForm(person ? `Assigned to ${person.name}.` : "It has no assignee now.");
      }
    }
    return (
      <Button
        key={person?.id}
        variant="light"
        justify="flex-start"
        leftSection={person ? <IconUser size={16} /> : <IconUserOff size={16} />}
        disabled={person?.id === incident.assignee?.id}
        onClick={choose}
      >
        {label}
      </Button>
    );
  }

  return (
    <Stack gap={6}>
      {canListPeople && (
        <TextInput
          label="Find a person"
          description="The assignee gets mail, also of each comment."
          mb={6}
          value={typed}
          onChange={(event) => setTyped(event.target.value)}
        />
      )}
      <Refusals refusals={assign.refusals} />
      {!search && choice(viewer, "Me")}
      {!search && incident.assignee && choice(null, "Nobody")}
      {people.filter((it) => search || it.id !== viewer.id).map((it) => choice(it, it.name))}
      {search && !people.length && <Nothing>Nobody has that name.</Nothing>}
    </Stack>
  );
}

export function openAssignForm(props: Props) {
  openForm("Assign this incident", <AssignForm {...props} />, "sm");
}
