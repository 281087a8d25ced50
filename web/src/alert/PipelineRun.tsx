import { Badge } from "@mantine/core";
import { Fact, joined } from "../common/layout";
import { EntityLink, OutsideLink } from "../common/links";
import { counted, duration } from "../common/words";
import { graphql } from "../generated";
import type { PipelineRunFragment } from "../generated/graphql";
import { secondsOf } from "./Details";

graphql(`
  fragment PipelineRun on PipelineRun {
    job {
      ...EntityName
    }
    run {
      status
      startedAt
      endedAt
      logUrl
    }
    comparison {
      seconds
      usualSeconds
      deviations
    }
    isUnusual
  }
`);

/** A row of `Facts`: the run that wrote what a test failed on, against its job's usual time. */
export function PipelineRun({ behind }: { behind: PipelineRunFragment }) {
  const { run, comparison } = behind;
  const usual = comparison && `, usually ${duration(comparison.usualSeconds)}`;
  return (
    <Fact name="Written by">
      {joined([
        <EntityLink entity={behind.job} />,
        run.status === "FAILED" && "failed",
        secondsOf(run) && `took ${duration(secondsOf(run))}${usual ?? ""}`,
        comparison && `${counted(comparison.deviations, "standard deviation")} out`,
        comparison && behind.isUnusual && (
          <Badge color="yellow">
            {comparison.seconds > comparison.usualSeconds ? "Unusually slow" : "Unusually fast"}
          </Badge>
        ),
        run.logUrl && <OutsideLink url={run.logUrl}>Log</OutsideLink>,
      ])}
    </Fact>
  );
}
