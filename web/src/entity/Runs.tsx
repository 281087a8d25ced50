import { Badge, Text } from "@mantine/core";
import { secondsOf } from "../alert/Details";
import { usePages } from "../api/useData";
import { SEVERITY_COLORS } from "../common/badges";
import { Aside, joined, Nothing } from "../common/layout";
import { OutsideLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { Instant } from "../common/Time";
import { duration, humanised } from "../common/words";
import { graphql } from "../generated";
import type { RunFragment } from "../generated/graphql";

graphql(`
  fragment Run on Run {
    name
    status
    severity
    reason
    startedAt
    endedAt
    receivedAt
    logUrl
    measurement {
      ...Measured
    }
  }
`);

const RUNS = graphql(`
  query EntityRuns($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Entity {
        runs(after: $after) {
          nodes {
            ...Run
          }
          pageInfo {
            hasNextPage
            endCursor
          }
        }
      }
    }
  }
`);

export function useRuns(id: string) {
  return usePages(RUNS, { id }, (it) => nodeOf(it, "Entity")?.runs);
}

export function timeOf(run: RunFragment): string {
  return run.endedAt ?? run.startedAt ?? run.receivedAt;
}

export function RunBadge({ run }: { run: RunFragment | undefined }) {
  if (!run) return <Badge color="gray">Not run yet</Badge>;
  const failed = run.status === "FAILED" && SEVERITY_COLORS[run.severity ?? "FAIL"];
  const color = failed || (run.status === "SUCCESS" ? "green" : "gray");
  return <Badge color={color}>{humanised(run.status)}</Badge>;
}

export function RunOutcome({ run }: { run: RunFragment }) {
  const figures = run.measurement;
  return (
    <>
      <Aside>
        {joined([
          <Instant at={timeOf(run)} />,
          secondsOf(run) && `took ${duration(secondsOf(run))}`,
          run.logUrl && <OutsideLink url={run.logUrl}>log</OutsideLink>,
          figures?.observed && `observed: ${figures.observed}`,
          figures?.expected && `expected: ${figures.expected}`,
        ])}
      </Aside>
      {run.reason && (
        <Text size="xs" mt={2} lineClamp={3} title={run.reason}>
          {run.reason}
        </Text>
      )}
    </>
  );
}

export function Runs({ id }: { id: string }) {
  const pages = useRuns(id);
  return (
    <Section title="Runs">
      <Await of={pages}>
        {(runs) =>
          runs.length ? (
            <Rows>
              {runs.map((run, n) => (
                <Row key={n} after={<RunBadge run={run} />}>
                  <Text size="sm" fw={550} lineClamp={2}>
                    {run.name}
                  </Text>
                  <RunOutcome run={run} />
                </Row>
              ))}
            </Rows>
          ) : (
            <Nothing>No run has been reported.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
