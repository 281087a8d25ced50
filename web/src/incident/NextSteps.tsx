import { Badge, Button, Group, Text, ThemeIcon } from "@mantine/core";
import { IconBook2, IconChartLine, IconFileText, type Icon } from "@tabler/icons-react";
import { usePages } from "../api/useData";
import { useLiveRefresh } from "../api/useLiveRefresh";
import { Aside, Nothing } from "../common/layout";
import { EntityLink, OutsideLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { counted } from "../common/words";
import { graphql } from "../generated";
import type { EvidenceFragment } from "../generated/graphql";

const PLAN = graphql(`
  query RerunPlan($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Incident {
        rerunPlan {
          totalCount
          stepCount
          reruns(first: 10, after: $after) {
            nodes {
              step
              explanation
              isReady
              job {
                ...EntityName
              }
            }
            pageInfo {
              hasNextPage
              endCursor
            }
          }
        }
      }
    }
  }
`);

/** In the order in which a message picks its runbook. */
function linksOf({ details, test, entity }: EvidenceFragment, isCause = false) {
  const anomaly = details?.__typename === "AnomalyDetails" ? details : undefined;
  const holders = [anomaly, test, entity, ...(test?.groups.nodes ?? [])];
  const links: [string, Icon, string | null | undefined][] = [
    ["Runbook", IconBook2, holders.find((it) => it?.runbookUrl)?.runbookUrl],
    ["Run log", IconFileText, details?.__typename === "RunDetails" ? details.logUrl : null],
    ["Monitor", IconChartLine, anomaly?.url],
  ];
  return links.flatMap(([label, Shown, url]) =>
    url && /^https?:/i.test(url) ? (
      <OutsideLink key={`${label} ${isCause}`} url={url}>
        <Button component="span" variant="light" size="xs" leftSection={<Shown size={16} />}>
          {isCause ? `Cause's ${label.toLowerCase()}` : label}
        </Button>
      </OutsideLink>
    ) : (
      []
    ),
  );
}

interface Props {
  incidentId: string;
  alert: EvidenceFragment | undefined;
  /** The root, on the page of one that follows it. */
  cause?: EvidenceFragment | null;
}

export function NextSteps({ incidentId, alert, cause }: Props) {
  const pages = usePages(PLAN, { id: incidentId }, (result) => {
    const plan = nodeOf(result, "Incident")?.rerunPlan;
    return plan && { ...plan.reruns, nodes: plan.reruns.nodes.map((it) => ({ ...it, plan })) };
  });
  // A rerun that succeeds changes the plan without touching an alert.
  useLiveRefresh({ entityIds: pages.data?.slice(0, 100).map((it) => it.job.id) });
  const plan = pages.data?.[0]?.plan;
  const links = [
    ...(alert ? linksOf(alert) : []),
    ...(cause && cause.id !== alert?.id ? linksOf(cause, true) : []),
  ];
  return (
    <Section title="What to do">
      {links.length > 0 && <Group gap="xs">{links}</Group>}
      <Await of={pages}>
        {(reruns) =>
          plan ? (
            <>
              <Text size="sm">
                Rerun {counted(plan.totalCount, "job")}
                {plan.stepCount > 1 && `, in ${counted(plan.stepCount, "step")}`}
                {plan.totalCount > plan.stepCount && ". Those of one step can run together"}:
              </Text>
              <Rows>
                {reruns.map(({ job, step, explanation, isReady }) => (
                  <Row
                    key={job.id}
                    before={
                      <ThemeIcon variant="default" size={22} radius="xl" fz="xs" fw={600}>
                        {step}
                      </ThemeIcon>
                    }
                    after={
                      <Badge
                        color={isReady ? "green" : "gray"}
                        title={
                          isReady
                            ? undefined
                            : "Its input is still bad, so a rerun would not count."
                        }
                      >
                        {isReady ? "Ready" : "Waits"}
                      </Badge>
                    }
                  >
                    <Text component="div" size="sm" fw={550} lineClamp={2}>
                      <EntityLink entity={job} />
                    </Text>
                    <Aside>{explanation}</Aside>
                  </Row>
                ))}
              </Rows>
            </>
          ) : (
            <Nothing>No job has to run again.</Nothing>
          )
        }
      </Await>
      <LoadMore of={pages} />
      {alert?.type === "BACKWARDS_INCOMPATIBLE_SCHEMA" && (
        <Nothing>
          A schema change never closes by itself. Resolve it once its readers are mended, and before
          you rerun them.
        </Nothing>
      )}
    </Section>
  );
}
