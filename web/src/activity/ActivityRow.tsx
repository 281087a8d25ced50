import { Badge, Box, Text, ThemeIcon, UnstyledButton } from "@mantine/core";
import {
  IconAlertTriangle,
  IconBellPause,
  IconCheck,
  IconMessage,
  IconPencil,
  IconPlayerPlay,
  IconUser,
  type Icon,
} from "@tabler/icons-react";
import { useState } from "react";
import { Audiences } from "../alert/Audiences";
import { SchemaDiff } from "../alert/SchemaDiff";
import { Aside, joined } from "../common/layout";
import { EntityLink, PageLink } from "../common/links";
import { Row } from "../common/Rows";
import { Ago, Instant } from "../common/Time";
import { humanised } from "../common/words";
import { graphql } from "../generated";
import type { ActivityKind, ActivityRowFragment } from "../generated/graphql";

graphql(`
  fragment ActivityRow on Activity {
    event
    kind
    at
    summary
    isHeld
    actor {
      name
    }
    entity {
      ...EntityName
    }
    alert {
      id
    }
    incident {
      id
    }
    findings {
      ...Finding
    }
    decision {
      audiences {
        ...Audience
      }
    }
  }
`);

const LOOKS: [RegExp, Icon, string][] = [
  [/RESOLVED|CLOSED/, IconCheck, "green"],
  [/OPENED|RECURRED|ESCALATED|BROKEN|DROPPED/, IconAlertTriangle, "orange"],
  [/HALTS|HELD/, IconBellPause, "violet"],
  [/POST|THREAD/, IconMessage, "indigo"],
  [/INCIDENT/, IconUser, "indigo"],
  [/RESULT|RAN/, IconPlayerPlay, "gray"],
];

/** Their sentence is the alert's, which is also that of the run or the change that raised it. */
const REPEATING_THEIR_CAUSE = /^(ALERT_(OPENED|RECURRED|ESCALATED|UPDATED|DELETED)|FAILURE_HELD)$/;

function Mark({ kind }: { kind: ActivityKind }) {
  const [, Shown = IconPencil, color = "gray"] = LOOKS.find(([it]) => it.test(kind)) ?? [];
  return (
    <ThemeIcon variant="light" color={color} size={24} radius="xl">
      <Shown size={14} aria-hidden />
    </ThemeIcon>
  );
}

interface Props {
  activity: ActivityRowFragment;
  /** The entity whose page this is, which needs no link. */
  hereId?: string;
}

export function ActivityRow({ activity, hereId }: Props) {
  const { entity, alert, incident, findings, decision } = activity;
  const [isExplained, setIsExplained] = useState(false);
  const kind = humanised(activity.kind);
  const isLedByKind = REPEATING_THEIR_CAUSE.test(activity.kind);
  return (
    <Row before={<Mark kind={activity.kind} />} after={<Ago at={activity.at} />}>
      <Text size="sm" lineClamp={4}>
        {isLedByKind && (
          <Text span inherit fw={600}>
            {kind}:{" "}
          </Text>
        )}
        {activity.summary}{" "}
        {activity.isHeld && (
          <Badge component="span" color="violet">
            Held by a halt
          </Badge>
        )}
      </Text>
      <Aside>
        {joined([
          !isLedByKind && kind,
          <Instant at={activity.at} />,
          activity.actor && `by ${activity.actor.name}`,
          entity && entity.id !== hereId && <EntityLink entity={entity} />,
          alert && <PageLink to={`/alerts/${alert.id}`}>Alert</PageLink>,
          incident && <PageLink to={`/incidents/${incident.id}`}>Incident</PageLink>,
          decision && (
            <UnstyledButton
              fz="xs"
              td="underline"
              aria-expanded={isExplained}
              onClick={() => setIsExplained(!isExplained)}
            >
              Who was told
            </UnstyledButton>
          ),
        ])}
      </Aside>
      {findings.length > 0 && (
        <Box mt="xs">
          <SchemaDiff findings={findings} />
        </Box>
      )}
      {decision && isExplained && (
        <Box mt="xs">
          <Audiences audiences={decision.audiences} />
        </Box>
      )}
    </Row>
  );
}
