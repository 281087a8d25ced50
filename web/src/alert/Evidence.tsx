import { Box, Button, Group, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Fact, Facts, joined, Verbatim } from "../common/layout";
import { EntityLink, PageLink } from "../common/links";
import { Instant } from "../common/Time";
import { counted, humanised, nameList } from "../common/words";
import { graphql } from "../generated";
import type { EvidenceFragment } from "../generated/graphql";
import { DetailFacts } from "./Details";
import { PipelineRun } from "./PipelineRun";
import { SchemaDiff } from "./SchemaDiff";

graphql(`
  fragment Evidence on Alert {
    id
    type
    summary
    environment
    openedAt
    stoppedFiringAt
    occurrenceCount
    entity {
      ...EntityName
      kind
      canWork
      runbookUrl
      owners {
        name
      }
      dataSource {
        name
      }
    }
    test {
      ...EntityName
      canWork
      runbookUrl
      groups(first: 5) {
        nodes {
          runbookUrl
        }
      }
    }
    details {
      ...Details
    }
    pipelineRun {
      ...PipelineRun
    }
    latest: occurrences(first: 1) {
      nodes {
        description
      }
    }
  }
`);

/** What broke and why, by an alert's latest occurrence. */
export function Evidence({ alert, isLinked }: { alert: EvidenceFragment; isLinked?: boolean }) {
  const { entity, test, details } = alert;
  const [isOpen, { toggle }] = useDisclosure();
  const owners = nameList(entity.owners);
  const times = counted(alert.occurrenceCount, "occurrence");
  return (
    <>
      {details?.__typename === "SchemaChangeDetails" ? (
        <SchemaDiff findings={details.findings} />
      ) : (
        <Verbatim>{alert.latest.nodes[0]?.description ?? alert.summary}</Verbatim>
      )}
      {/* On a phone they would push what to do off the first screen. */}
      <Group hiddenFrom="sm" gap="xs" wrap="nowrap" justify="space-between">
        <Text size="sm" lineClamp={1}>
          {joined([<EntityLink entity={entity} />, owners && `owned by ${owners}`])}
        </Text>
        <Button
          variant="subtle"
          size="compact-sm"
          flex="none"
          aria-expanded={isOpen}
          onClick={toggle}
        >
          Details
        </Button>
      </Group>
      <Box visibleFrom={isOpen ? undefined : "sm"}>
        <Facts>
          <Fact name={entity.kind === "UNKNOWN" ? "Entity" : humanised(entity.kind)}>
            {joined([<EntityLink entity={entity} />, entity.dataSource?.name])}
          </Fact>
          <Fact name={alert.type === "CONTRACT_VIOLATION" ? "Contract" : "Test"}>
            {test && test.id !== entity.id && joined([<EntityLink entity={test} />])}
          </Fact>
          <Fact name="Owners">{owners || "None"}</Fact>
          <Fact name="Since">
            {joined([
              <Instant at={alert.openedAt} />,
              isLinked ? <PageLink to={`/alerts/${alert.id}`}>{times}</PageLink> : times,
            ])}
          </Fact>
          {details && <DetailFacts details={details} />}
          {alert.pipelineRun && <PipelineRun behind={alert.pipelineRun} />}
          <Fact name="Stopped firing">
            {alert.stoppedFiringAt && <Instant at={alert.stoppedFiringAt} />}
          </Fact>
        </Facts>
      </Box>
    </>
  );
}
