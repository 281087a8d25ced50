import { ActionIcon, Box, Button, Group, Menu, Paper, Text, ThemeIcon } from "@mantine/core";
import { IconCheck, IconDots, IconUserCheck, IconUserQuestion } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useAction } from "../api/useAction";
import { useCanListPeople } from "../common/people";
import { Ago } from "../common/Time";
import { acknowledge } from "../common/triage";
import { graphql } from "../generated";
import type { EvidenceFragment, HandlingFragment } from "../generated/graphql";
import { openHaltForm } from "../maintenance/HaltForm";
import { useViewer } from "../session/viewer";
import { openAssignForm } from "./AssignForm";

graphql(`
  fragment Handling on Incident {
    id
    summary
    status
    canWork
    closedAt
    acknowledgedAt
    acknowledgedBy {
      name
    }
    assignee {
      id
      name
    }
  }
`);

const UNACKNOWLEDGE = graphql(`
  mutation HandlingUnacknowledge($id: ID!) {
    incidentUnacknowledge(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

function Holder({ incident }: { incident: HandlingFragment }) {
  const { closedAt, acknowledgedAt, acknowledgedBy, assignee } = incident;
  const [Shown, color, words] = closedAt
    ? [IconCheck, "green", "The incident closed"]
    : acknowledgedAt
      ? [IconUserCheck, "indigo", `Acknowledged by ${acknowledgedBy?.name}`]
      : [IconUserQuestion, "orange", "Nobody has acknowledged this"];
  const at = closedAt ?? acknowledgedAt;
  return (
    <Group gap="sm" wrap="nowrap" flex="1 1 14rem" miw={0} aria-live="polite">
      <ThemeIcon variant="light" color={color} size={36} radius="xl">
        <Shown size={20} aria-hidden />
      </ThemeIcon>
      <Box miw={0}>
        <Text size="sm" fw={600} lineClamp={2}>
          {words} {at && <Ago at={at} />}
        </Text>
        <Text size="xs" c="dimmed" lineClamp={2}>
          {assignee ? `Assigned to ${assignee.name}` : "Not assigned"}
        </Text>
      </Box>
    </Group>
  );
}

interface Props {
  incident: HandlingFragment;
  /** The one that a quick halt is for. */
  alert: EvidenceFragment | undefined;
  /** The page's own button, and its own items of the menu. */
  triage: ReactNode;
  more: ReactNode;
}

/** Who has the incident, and what the viewer can do about it. */
export function Handling({ incident, alert, triage, more }: Props) {
  const viewer = useViewer();
  const canListPeople = useCanListPeople();
  const unacknowledge = useAction(UNACKNOWLEDGE);
  const isWorkable = incident.canWork && incident.status === "OPEN";
  const canGiveUp = isWorkable && incident.acknowledgedAt;
  // Halting a test leaves the table's other tests alone.
  const halted = [alert?.type === "FAILED_DQ_TEST" ? alert.test : null, alert?.entity].find(
    (it) => it?.canWork,
  );
  return (
    <Paper component="section" aria-label="Who has it" withBorder p="sm">
      <Group gap="sm">
        <Holder incident={incident} />
        <Group gap={6}>
          {isWorkable && !incident.acknowledgedAt && (
            <Button px="sm" onClick={() => acknowledge([incident])}>
              Acknowledge
            </Button>
          )}
          {isWorkable && (
            <Button
              variant="default"
              px="sm"
              onClick={() => openAssignForm({ incident, viewer, canListPeople })}
            >
              Assign
            </Button>
          )}
          {triage}
          {(halted || canGiveUp || more) && (
            <Menu position="bottom-end">
              <Menu.Target>
                <ActionIcon variant="default" size={36} aria-label="More actions">
                  <IconDots size={18} />
                </ActionIcon>
              </Menu.Target>
              <Menu.Dropdown>
                {alert && halted && (
                  <Menu.Item onClick={() => openHaltForm(halted, [alert.type])}>
                    Halt these alerts
                  </Menu.Item>
                )}
                {canGiveUp && (
                  <Menu.Item onClick={() => unacknowledge.run({ id: incident.id })}>
                    Withdraw the acknowledgement
                  </Menu.Item>
                )}
                {more}
              </Menu.Dropdown>
            </Menu>
          )}
        </Group>
      </Group>
    </Paper>
  );
}
