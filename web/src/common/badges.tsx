import { Badge } from "@mantine/core";
import { IconAlertOctagonFilled, IconAlertTriangle, IconCircleX } from "@tabler/icons-react";
import type { AlertStatus, Severity } from "../generated/graphql";
import { SEVERITIES, STATUSES } from "./words";

export const SEVERITY_COLORS: Record<Severity, string> = {
  CRITICAL: "red",
  FAIL: "orange",
  WARN: "yellow",
};

const ICONS = { CRITICAL: IconAlertOctagonFilled, FAIL: IconCircleX, WARN: IconAlertTriangle };

/** Each has its own shape too, for those who cannot tell the colours apart. */
export function SeverityBadge({ severity }: { severity: Severity }) {
  const Icon = ICONS[severity];
  return (
    <Badge
      color={SEVERITY_COLORS[severity]}
      variant={severity === "CRITICAL" ? "filled" : "light"}
      leftSection={<Icon size={12} aria-hidden />}
      flex="none"
    >
      {SEVERITIES[severity]}
    </Badge>
  );
}

export function StatusBadge({ status }: { status: AlertStatus }) {
  return (
    <Badge color={status === "OPEN" ? "indigo" : "green"} flex="none">
      {STATUSES[status]}
    </Badge>
  );
}

/** Nothing for production. */
export function EnvironmentBadge({ name }: { name: string }) {
  return name === "production" ? null : (
    <Badge color="gray" flex="none">
      {name}
    </Badge>
  );
}
