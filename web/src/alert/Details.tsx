import { Code } from "@mantine/core";
import { Fact, joined } from "../common/layout";
import { OutsideLink } from "../common/links";
import { Instant } from "../common/Time";
import { counted, duration, humanised, number } from "../common/words";
import { graphql } from "../generated";
import type { DetailsFragment, MeasuredFragment } from "../generated/graphql";

graphql(`
  fragment Measured on Measurement {
    kind
    column
    previousValue
    couldNotExecute
    examples
    expected
    observed
  }
`);

graphql(`
  fragment Details on AlertDetails {
    __typename
    ... on RunDetails {
      runName
      startedAt
      endedAt
      trigger
      logUrl
      measurement {
        ...Measured
      }
    }
    ... on SchemaChangeDetails {
      findings {
        ...Finding
      }
    }
    ... on AnomalyDetails {
      name
      url
      runbookUrl
      labels {
        name
        value
      }
    }
    ... on SourceHealthDetails {
      failure
      failureCount
    }
    ... on DurationDetails {
      seconds
      usualSeconds
      deviations
    }
    ... on OverdueDetails {
      dueAt
      lastSuccessAt
    }
    ... on QualityDropDetails {
      previousScore
      score
    }
  }
`);

export function secondsOf(run: { startedAt?: string | null; endedAt?: string | null }): number {
  const seconds = (Date.parse(run.endedAt ?? "") - Date.parse(run.startedAt ?? "")) / 1_000;
  return seconds > 0 ? seconds : 0;
}

function Measurement({ measured }: { measured: MeasuredFragment }) {
  const { expected, previousValue } = measured;
  const observed = measured.couldNotExecute ? "Could not execute" : measured.observed;
  const previous =
    previousValue != null && (measured.kind === "FRESHNESS" ? duration : number)(previousValue);
  const examples = measured.examples.map((it) => <Code>{it}</Code>);
  return (
    <>
      <Fact name="Check">{joined([humanised(measured.kind), measured.column])}</Fact>
      <Fact name="Expected">{expected}</Fact>
      <Fact name="Observed">{observed}</Fact>
      <Fact name="Previous">{previous}</Fact>
      <Fact name="Examples">{joined(examples, " ")}</Fact>
    </>
  );
}

/** Rows of `Facts`. A schema change has its `SchemaDiff` instead. */
export function DetailFacts({ details }: { details: DetailsFragment }) {
  switch (details.__typename) {
    case "RunDetails":
      return (
        <>
          {details.measurement && <Measurement measured={details.measurement} />}
          <Fact name="Run">
            {joined([
              details.runName,
              secondsOf(details) && `took ${duration(secondsOf(details))}`,
              details.trigger && `trigger: ${details.trigger}`,
              details.logUrl && <OutsideLink url={details.logUrl}>Log</OutsideLink>,
            ])}
          </Fact>
        </>
      );
    case "AnomalyDetails":
      return (
        <>
          <Fact name="Monitor">
            <OutsideLink url={details.url ?? ""}>{details.name}</OutsideLink>
          </Fact>
          <Fact name="Labels">
            {joined(
              details.labels.map((it) => <Code>{`${it.name}=${it.value}`}</Code>),
              " ",
            )}
          </Fact>
        </>
      );
    case "SourceHealthDetails":
      return (
        <Fact name="Failure">
          {humanised(details.failure)}, {counted(details.failureCount, "time")} in a row
        </Fact>
      );
    case "DurationDetails":
      return (
        <>
          <Fact name="Took">{duration(details.seconds)}</Fact>
          <Fact name="Usually">{duration(details.usualSeconds)}</Fact>
          <Fact name="Off by">{counted(Math.abs(details.deviations), "standard deviation")}</Fact>
        </>
      );
    case "OverdueDetails":
      return (
        <>
          <Fact name="Was due">
            <Instant at={details.dueAt} />
          </Fact>
          <Fact name="Last success">
            {details.lastSuccessAt ? <Instant at={details.lastSuccessAt} /> : "Never"}
          </Fact>
        </>
      );
    case "QualityDropDetails":
      return (
        <Fact name="Quality">
          From {number(details.previousScore)}% to {number(details.score)}%
        </Fact>
      );
    default:
      return null;
  }
}
