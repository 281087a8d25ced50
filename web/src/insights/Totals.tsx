import { Paper, SimpleGrid } from "@mantine/core";
import { counted, number } from "../common/words";
import type { InsightsFiguresFragment } from "../generated/graphql";
import { Figure } from "./Figure";
import { timeTaken } from "./FiguresTable";

function Time({ label, of }: { label: string; of: InsightsFiguresFragment["timeToResolve"] }) {
  const note = of.count
    ? `90% of ${number(of.count)} within ${timeTaken(of.p90Seconds)}`
    : "None was timed";
  return <Figure label={label} value={timeTaken(of.medianSeconds)} note={note} />;
}

function alertsEach(ratio: number | null | undefined): string | undefined {
  return ratio ? `${counted(Math.round(ratio * 10) / 10, "alert")} on average` : undefined;
}

export function Totals({ total }: { total: InsightsFiguresFragment }) {
  const { alertCount, incidentCount, messageCount } = total;
  return (
    <Paper component="section" aria-label="Totals" withBorder p="md">
      <SimpleGrid cols={{ base: 2, sm: 3, md: 5 }}>
        <Figure label="Alerts" value={number(alertCount)} note="Repeats are not counted" />
        <Figure
          label="Incidents"
          value={number(incidentCount)}
          note={alertsEach(incidentCount && alertCount / incidentCount)}
        />
        <Figure
          label="Messages"
          value={number(messageCount)}
          note={alertsEach(total.alertsPerMessage)}
        />
        <Time label="Median to acknowledge" of={total.timeToAcknowledge} />
        <Time label="Median to resolve" of={total.timeToResolve} />
      </SimpleGrid>
    </Paper>
  );
}
