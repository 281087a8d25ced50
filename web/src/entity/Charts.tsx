import "@mantine/charts/styles.layer.css";

import { BarChart, LineChart } from "@mantine/charts";
import { secondsOf } from "../alert/Details";
import { useData } from "../api/useData";
import { Nothing } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Await } from "../common/states";
import { instant, TIME_ZONE } from "../common/Time";
import { counted, duration, number } from "../common/words";
import { graphql } from "../generated";
import type { EntityPageFragment } from "../generated/graphql";
import { timeOf, useRuns } from "./Runs";

const HEIGHT = 200;
const TICK = new Intl.DateTimeFormat("en-GB", {
  month: "short",
  day: "numeric",
  hour: "2-digit",
  minute: "2-digit",
});
const TIME_AXIS = { tickFormatter: (at: number) => TICK.format(at), minTickGap: 32 };
const TOOLTIP = { labelFormatter: (at: unknown) => (at ? instant(new Date(at as number)) : "") };
const ROUND_SECONDS = [1, 5, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 21_600];

const QUALITY = graphql(`
  query EntityQuality($id: ID!) {
    node(id: $id) {
      __typename
      ... on Entity {
        qualityHistory(first: 200) {
          nodes {
            at
            score
          }
        }
      }
    }
  }
`);

/** Ticks that are round as times, which 250 seconds is not. */
function ticksUpTo(longest: number): number[] {
  const step =
    ROUND_SECONDS.find((it) => it * 4 >= longest) ?? Math.ceil(longest / 4 / 86_400) * 86_400;
  return Array.from({ length: Math.ceil(longest / step) + 1 }, (_, n) => n * step);
}

function Durations({ id }: { id: string }) {
  const runs = useRuns(id).data?.filter(secondsOf).toReversed() ?? [];
  if (!runs.length) return null;
  const seconds = runs.map(secondsOf).sort((a, b) => a - b);
  const median = duration(seconds[seconds.length >> 1] ?? 0);
  const ticks = ticksUpTo(Math.max(...seconds));
  const series = [
    { name: "SUCCESS", label: "Succeeded", color: "indigo.5" },
    { name: "FAILED", label: "Failed", color: "orange.7" },
    { name: "OTHER", label: "Other", color: "gray.5" },
  ];
  const data = runs.map((run) => ({
    at: Date.parse(timeOf(run)),
    [run.status === "SUCCESS" || run.status === "FAILED" ? run.status : "OTHER"]: secondsOf(run),
  }));
  const about = `Median ${median} over the last ${counted(runs.length, "run")}. Times in ${TIME_ZONE}.`;
  return (
    <Section title="Run duration" about={about}>
      <BarChart
        h={HEIGHT + 30}
        type="stacked"
        data={data}
        dataKey="at"
        series={series.filter(({ name }) => data.some((it) => name in it))}
        withLegend
        maxBarWidth={24}
        valueFormatter={duration}
        xAxisProps={TIME_AXIS}
        yAxisProps={{ ticks, domain: [0, ticks.at(-1) ?? 1], width: 80 }}
        tooltipProps={TOOLTIP}
      />
    </Section>
  );
}

function Quality({ id, score }: { id: string; score: number }) {
  const about = `${number(score)}% of its checks pass. Times in ${TIME_ZONE}.`;
  return (
    <Section title="Quality" about={about}>
      <Await of={useData(QUALITY, { id })}>
        {(result) => {
          const points = nodeOf(result, "Entity")?.qualityHistory.nodes.toReversed() ?? [];
          if (points.length < 2) return <Nothing>A chart appears once it has changed.</Nothing>;
          return (
            <LineChart
              h={HEIGHT}
              data={points.map((it) => ({ at: Date.parse(it.at), score: it.score }))}
              dataKey="at"
              series={[{ name: "score", label: "Quality", color: "indigo.5" }]}
              curveType="stepAfter"
              withDots={points.length < 40}
              valueFormatter={(value) => `${number(value)}%`}
              xAxisProps={{
                ...TIME_AXIS,
                type: "number",
                padding: { left: 8, right: 16 },
                domain: ["dataMin", "dataMax"],
              }}
              yAxisProps={{ domain: [0, 100], width: 48, padding: { top: 12 } }}
              tooltipProps={TOOLTIP}
            />
          );
        }}
      </Await>
    </Section>
  );
}

export default function Charts({ entity }: { entity: EntityPageFragment }) {
  const { id, qualityScore, runs } = entity;
  return (
    <>
      {runs.nodes.length > 0 && <Durations id={id} />}
      {qualityScore != null && <Quality id={id} score={qualityScore} />}
    </>
  );
}
