import { Center, SimpleGrid, Text } from "@mantine/core";
import { Section } from "../common/Page";
import type { InsightPeriod, InsightsPageQuery } from "../generated/graphql";
import { CountChart, DurationChart } from "./charts";
import { dateName, dayName, daysAfter, monthName } from "./days";

const RAISED = [
  { name: "alerts", label: "Alerts", color: "indigo.5" },
  { name: "incidents", label: "Incidents", color: "orange.6" },
];
const SENT = [{ name: "messages", label: "Messages", color: "teal.6" }];
const TAKEN = [
  { name: "p90", label: "90th percentile", color: "gray.5", strokeDasharray: "4 4" },
  { name: "median", label: "Median", color: "indigo.5" },
];
const TIMES = [
  {
    field: "timeToAcknowledge",
    title: "Time to acknowledge",
    about: "From an incident’s first alert until someone took it on.",
    none: "No incident was acknowledged.",
  },
  {
    field: "timeToResolve",
    title: "Time to resolve",
    about: "Until its last alert ended. Open incidents are not counted yet.",
    none: "No incident was resolved.",
  },
] as const;

function Nothing({ text }: { text: string }) {
  return (
    <Center h={220}>
      <Text size="sm" c="dimmed">
        {text}
      </Text>
    </Center>
  );
}

export function Trends({
  insights,
  period,
}: {
  insights: InsightsPageQuery["insights"];
  period: InsightPeriod;
}) {
  const { total, byPeriod } = insights;
  const spansAYear = daysAfter(insights.firstDay, 365) <= insights.lastDay;
  const nameOf = period === "MONTH" ? monthName : spansAYear ? dateName : dayName;
  const periods = byPeriod.map(({ firstDay, figures }) => ({
    label: nameOf(firstDay),
    ...figures,
  }));
  const counts = periods.map((it) => ({
    label: it.label,
    alerts: it.alertCount,
    incidents: it.incidentCount,
    messages: it.messageCount,
  }));
  const by = `by ${period.toLowerCase()}`;
  return (
    <SimpleGrid cols={{ base: 1, md: 2 }}>
      <Section
        title="Alerts and incidents"
        about="Alerts with one cause are folded into one incident."
      >
        <CountChart title={`Alerts and incidents ${by}`} points={counts} series={RAISED} />
      </Section>
      <Section title="Messages" about="About alerts, delivered by mail, Slack or Teams.">
        {total.messageCount ? (
          <CountChart title={`Messages ${by}`} points={counts} series={SENT} />
        ) : (
          <Nothing text="No message was delivered." />
        )}
      </Section>
      {TIMES.map(({ field, title, about, none }) => (
        <Section key={field} title={title} about={about}>
          {total[field].count ? (
            <DurationChart
              title={`${title} ${by}`}
              series={TAKEN}
              points={periods.map((it) => ({
                label: it.label,
                median: it[field].medianSeconds,
                p90: it[field].p90Seconds,
              }))}
            />
          ) : (
            <Nothing text={none} />
          )}
        </Section>
      ))}
    </SimpleGrid>
  );
}
