import { Badge, Box, Button, Checkbox, UnstyledButton } from "@mantine/core";
import { IconBellOff, IconChevronDown, IconChevronRight } from "@tabler/icons-react";
import { memo } from "react";
import { Link } from "react-router";
import { EnvironmentBadge, SeverityBadge } from "../common/badges";
import { nameOf } from "../common/links";
import { Ago } from "../common/Time";
import { ALERT_TYPES, counted, number, STATUSES } from "../common/words";
import { ACTIONS, pathOf } from "./actions";
import { isIncident, type IncidentRow, type Row } from "./feeds";
import { Followers } from "./Followers";
import classes from "./Queue.module.css";

interface Props {
  row: Row;
  isGone: boolean;
  isSelected: boolean;
  isCurrent: boolean;
  isExpanded: boolean;
  isUnreached: boolean;
  onSelect: (id: string) => void;
  onExpand: (id: string) => void;
}

function IncidentBadges({ incident }: { incident: IncidentRow }) {
  return (
    <>
      {incident.acknowledgedAt && (
        <Badge color="indigo">
          Ack
          <Box component="span" visibleFrom="sm">
            nowledged
          </Box>
        </Badge>
      )}
      {incident.isFlapping && <Badge color="grape">Flapping</Badge>}
      {incident.assignee && (
        <Badge color="gray" maw={140}>
          @{incident.assignee.name}
        </Badge>
      )}
    </>
  );
}

/** Its height is fixed, so that a change to it moves no other row. */
export const QueueRow = memo(function QueueRow({ row, ...state }: Props) {
  const incident = isIncident(row) ? row : undefined;
  const alert = isIncident(row) ? row.rootCause : row;
  const facts = alert
    ? [
        ALERT_TYPES[alert.type],
        nameOf(alert.entity),
        alert.entity.owners.map((it) => it.name).join(", "),
      ]
    : [];
  if (!isIncident(row) && row.occurrenceCount > 1)
    facts.push(`seen ${number(row.occurrenceCount)} times`);
  const Chevron = state.isExpanded ? IconChevronDown : IconChevronRight;
  const isOpen = row.status === "OPEN";
  return (
    <>
      <div
        className={classes.row}
        data-severity={isOpen ? row.severity : undefined}
        data-gone={state.isGone || undefined}
        data-current={state.isCurrent || undefined}
        data-selected={state.isSelected || undefined}
      >
        <Checkbox
          size="xs"
          radius="sm"
          className={classes.check}
          aria-label={`Select: ${row.summary}`}
          checked={state.isSelected}
          disabled={state.isGone}
          onChange={() => state.onSelect(row.id)}
        />
        <Link to={pathOf(row)} className={classes.summary} title={row.summary}>
          {row.summary}
        </Link>
        <span className={classes.time}>
          <Ago at={isIncident(row) ? row.openedAt : row.lastOccurredAt} />
        </span>
        <div className={classes.facts}>
          {isOpen ? (
            <SeverityBadge severity={row.severity} />
          ) : (
            <Badge color="green">{row.status === "CLOSED" ? "Closed" : STATUSES[row.status]}</Badge>
          )}
          {incident && incident.alertCount > 1 && (
            <UnstyledButton
              className={classes.expand}
              aria-expanded={state.isExpanded}
              onClick={() => state.onExpand(row.id)}
            >
              <Chevron size={14} aria-hidden />
              {isOpen &&
                incident.openAlertCount < incident.alertCount &&
                `${number(incident.openAlertCount)} open of `}
              {counted(incident.alertCount, "alert")}
            </UnstyledButton>
          )}
          {isOpen && state.isUnreached && (
            <Badge color="red" leftSection={<IconBellOff size={12} aria-hidden />}>
              Reached nobody
            </Badge>
          )}
          {incident && <IncidentBadges incident={incident} />}
          {alert && <EnvironmentBadge name={alert.environment} />}
          <span className={classes.clipped}>{facts.filter(Boolean).join(" · ")}</span>
        </div>
        <div className={classes.actions}>
          {ACTIONS.filter((each) => each.appliesTo(row)).map((action) => (
            <Button
              key={action.key}
              variant="default"
              size="compact-xs"
              onClick={() => action.run([row])}
            >
              {action.label}
            </Button>
          ))}
        </div>
      </div>
      {incident && state.isExpanded && <Followers incident={incident} />}
    </>
  );
});
