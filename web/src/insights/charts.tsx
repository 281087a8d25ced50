import "@mantine/charts/styles.layer.css";

import { BarChart, LineChart, type ChartSeries } from "@mantine/charts";
import { duration, number } from "../common/words";

/** A value for each series, by its name. */
export type Point = { label: string } & Record<string, string | number | null | undefined>;

interface Props {
  title: string;
  points: Point[];
  series: ChartSeries[];
  height?: number;
}

const COMPACT = new Intl.NumberFormat("en", { notation: "compact" });
const ROUND_SECONDS = [
  1, 5, 15, 30, 60, 120, 300, 600, 900, 1_800, 3_600, 7_200, 10_800, 21_600, 43_200,
];
const MOST_STEPS = 4;
const MOST_DOTS = 60;
// Without room above, the top label is pushed off its line.
const MARGIN = { top: 10, right: 6 };

function shared({ title, points, series, height = 220 }: Props) {
  return {
    role: "img",
    "aria-label": title,
    h: height,
    data: points,
    dataKey: "label",
    series,
    accessibilityLayer: false,
    withLegend: series.length > 1,
    legendProps: { verticalAlign: "bottom", height: 32 },
    tickLine: "none",
    strokeDasharray: "0",
    gridColor: "var(--mantine-color-default-border)",
    textColor: "var(--mantine-color-dimmed)",
    xAxisProps: { minTickGap: 28 },
  } as const;
}

export function CountChart(props: Props) {
  return (
    <BarChart
      {...shared(props)}
      valueFormatter={number}
      maxBarWidth={28}
      barChartProps={{ margin: MARGIN, barGap: 0, barCategoryGap: "15%" }}
      yAxisProps={{
        allowDecimals: false,
        interval: 0,
        width: 36,
        tickFormatter: (it) => COMPACT.format(it),
      }}
    />
  );
}

/** At round times, where the chart itself would choose 2,500 seconds. */
function ticksUpTo(longest: number): number[] {
  const step =
    ROUND_SECONDS.find((each) => each * MOST_STEPS >= longest) ??
    Math.ceil(longest / MOST_STEPS / 86_400) * 86_400;
  return Array.from({ length: Math.max(Math.ceil(longest / step), 1) + 1 }, (_, n) => n * step);
}

export function DurationChart(props: Props) {
  const values = props.points.flatMap((point) =>
    props.series.map(({ name }) => Number(point[name] ?? 0)),
  );
  const ticks = ticksUpTo(Math.max(...values));
  return (
    <LineChart
      {...shared(props)}
      valueFormatter={duration}
      lineChartProps={{ margin: MARGIN }}
      curveType="linear"
      dotProps={{ r: props.points.length > MOST_DOTS ? 1 : 2.5 }}
      yAxisProps={{ ticks, interval: 0, domain: [0, ticks.at(-1) ?? 1], width: 72 }}
    />
  );
}
