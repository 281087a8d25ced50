import { Anchor, Group, SimpleGrid, Stack, Text, Title } from "@mantine/core";
import { Link } from "react-router";
import { Ago, Instant } from "../common/Time";
import { counted, number } from "../common/words";
import type { RuleBacktestFieldsFragment as Result } from "../generated/graphql";
import { CountChart } from "../insights/charts";
import { dayName, daysFrom, today } from "../insights/days";
import { Figure } from "../insights/Figure";
import { useFirstFew } from "../insights/useFirstFew";
import classes from "./rules.module.css";
import { Warnings } from "./Warnings";

const SERIES = [{ name: "messages", label: "Messages", color: "indigo.5" }];

function Destinations({ of }: { of: Result["destinations"] }) {
  const { shown, showMore } = useFirstFew(of, 5);
  return (
    <div>
      <Title order={3}>Who would have been told</Title>
      <ul className={classes.list}>
        {shown.map((each, n) => (
          <Group component="li" key={n} py={5} justify="space-between" wrap="nowrap">
            <Text size="sm" truncate>
              {(each.channel ?? each.user)?.name ?? each.address ?? "An email address"}
            </Text>
            <Text size="sm" c="dimmed" flex="none">
              {counted(each.messageCount, "message")}
            </Text>
          </Group>
        ))}
      </ul>
      {showMore}
    </div>
  );
}

function Samples({ of }: { of: Result["samples"] }) {
  const { shown, showMore } = useFirstFew(of, 4);
  return (
    <div>
      <Title order={3}>Latest matches</Title>
      <ul className={classes.list}>
        {shown.map(({ event, at, summary, alert, entity }) => {
          const path = alert ? `/alerts/${alert.id}` : entity && `/entities/${entity.id}`;
          return (
            <Group
              component="li"
              key={event}
              py={5}
              justify="space-between"
              align="baseline"
              wrap="nowrap"
            >
              <Text component="div" size="sm" lineClamp={2}>
                {/* In a tab of its own, since leaving this page would lose the draft. */}
                {path ? (
                  <Anchor component={Link} to={path} target="_blank" c="inherit" inherit>
                    {summary}
                  </Anchor>
                ) : (
                  summary
                )}
              </Text>
              <Text size="xs" c="dimmed" flex="none">
                <Ago at={at} />
              </Text>
            </Group>
          );
        })}
      </ul>
      {showMore}
    </div>
  );
}

function byDay({ since, days }: Result) {
  const counts = new Map(days.map((each) => [each.day, each.messageCount]));
  // A digest that is still to come lies after today.
  const last = [today(), ...counts.keys()].sort().at(-1) as string;
  return daysFrom(since?.slice(0, 10) ?? last, last).map((day) => ({
    label: dayName(day),
    messages: counts.get(day) ?? 0,
  }));
}

export function BacktestResult({ backtest }: { backtest: Result }) {
  const { since, matchCount, messageCount, isEstimate } = backtest;
  const points = byDay(backtest);
  return (
    <Stack>
      <Warnings of={backtest.warnings} />
      <SimpleGrid cols={3} spacing="xs">
        <Figure label="Matches" value={number(matchCount)} />
        <Figure
          label="Messages"
          value={`${isEstimate && messageCount ? "≈ " : ""}${number(messageCount)}`}
        />
        <Figure
          label="Busiest day"
          value={number(Math.max(0, ...backtest.days.map((each) => each.messageCount)))}
        />
      </SimpleGrid>
      {messageCount > 0 ? (
        <CountChart title="Messages by day" height={140} points={points} series={SERIES} />
      ) : (
        <Text size="sm">
          {matchCount
            ? "Events match, but nobody would have been told. Check that the destinations lead to a channel, or to a person with an email address."
            : "No event on record matches. The rule can still be saved, for events to come."}
        </Text>
      )}
      {since && (
        <Text size="xs" c="dimmed">
          Since <Instant at={since} />
          {backtest.isCutShort && ", which is as far as one backtest reads"}. Days are in UTC.
          {isEstimate &&
            " Messages about alerts are estimated: flapping, acknowledgements and suites’ policies are not replayed."}
        </Text>
      )}
      {backtest.destinations.length > 0 && <Destinations of={backtest.destinations} />}
      {backtest.samples.length > 0 && <Samples of={backtest.samples} />}
    </Stack>
  );
}
