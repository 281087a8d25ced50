import { Badge, Button, Group, Menu, Select, Text } from "@mantine/core";
import { useParams } from "react-router";
import { Evidence } from "../alert/Evidence";
import { Told } from "../alert/Told";
import { useData } from "../api/useData";
import { useLiveRefresh } from "../api/useLiveRefresh";
import { EnvironmentBadge, SeverityBadge } from "../common/badges";
import { Columns } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Page, Section } from "../common/Page";
import { distinct } from "../common/pickers";
import { Await, NotFound } from "../common/states";
import { Ago, instant } from "../common/Time";
import { resolveIncidents } from "../common/triage";
import { useAddress } from "../common/useAddress";
import { counted, number, shortened } from "../common/words";
import { graphql } from "../generated";
import type { IncidentPageFragment } from "../generated/graphql";
import { Lineage } from "../lineage/Lineage";
import { BlastRadius } from "./BlastRadius";
import { Handling } from "./Handling";
import { IncidentAlerts, useIncidentAlerts } from "./IncidentAlerts";
import { openMergeForm } from "./MergeForm";
import { NextSteps } from "./NextSteps";
import { Timeline } from "./Timeline";

graphql(`
  fragment IncidentPage on Incident {
    ...Handling
    severity
    cause
    openedAt
    isFlapping
    alertCount
    openAlertCount
    rootCause {
      ...Evidence
      status
    }
    newest: alerts(first: 1) {
      nodes {
        ...Evidence
      }
    }
  }
`);

const INCIDENT = graphql(`
  query IncidentPage($id: ID!) {
    node(id: $id) {
      __typename
      ...IncidentPage
    }
  }
`);

function Incident({ incident }: { incident: IncidentPageFragment }) {
  const { id, rootCause, alertCount, openAlertCount } = incident;
  const address = useAddress();
  const alerts = useIncidentAlerts(id);
  useLiveRefresh({ incidentIds: [id] });
  const lead = rootCause ?? incident.newest.nodes[0];
  const isOpen = incident.status === "OPEN";
  const tally = `${number(openAlertCount)} of ${counted(alertCount, "alert")} open`;

  const standing = (
    <Group gap="4px 8px">
      <SeverityBadge severity={incident.severity} />
      <Badge color={isOpen ? "indigo" : "green"}>{isOpen ? "Open" : "Closed"}</Badge>
      {lead && <EnvironmentBadge name={lead.environment} />}
      {incident.isFlapping && <Badge color="grape">Flapping</Badge>}
      <Text size="sm">
        Incident · began <Ago at={incident.openedAt} /> · {tally}
      </Text>
    </Group>
  );
  const triage = isOpen && alerts.data?.some((it) => it.canWork && it.status === "OPEN") && (
    <Button variant="default" px="sm" onClick={() => resolveIncidents([incident])}>
      Resolve
    </Button>
  );
  const more = incident.canWork && (
    <Menu.Item onClick={() => openMergeForm(id)}>Merge other incidents into this</Menu.Item>
  );
  const aboutCause = rootCause
    ? isOpen && rootCause.status !== "OPEN" && "It is resolved, but what followed is still open."
    : `It is ${incident.cause}. This is the latest alert that followed:`;
  const aboutFlapping =
    incident.isFlapping &&
    "It keeps failing and recovering, so its openings are kept in this one incident.";
  const cause = (
    <Section title="Cause" about={aboutCause || aboutFlapping}>
      {lead && <Evidence alert={lead} isLinked />}
    </Section>
  );

  // The openings of a flapping problem differ only in their times.
  const labelOf = (alert: { summary: string; openedAt: string }) =>
    (incident.isFlapping ? `${instant(alert.openedAt)} · ` : "") + shortened(alert.summary);
  const choices = distinct(
    [lead, ...(alerts.data ?? [])].map((it) => it && { value: it.id, label: labelOf(it) }),
  );
  const told = choices.find((it) => it.value === address.params.get("told")) ?? choices[0];
  const chooser = choices.length > 1 && (
    <Select
      size="xs"
      aria-label="Of which alert"
      data={choices}
      value={told?.value}
      onChange={(value) => address.set("told", value)}
    />
  );

  return (
    <Page title={shortened(incident.summary)} about={standing}>
      <Handling incident={incident} alert={lead} triage={triage} more={more} />
      <Columns main={cause} side={<NextSteps incidentId={id} alert={lead} />} />
      {lead && <Lineage entityId={lead.entity.id} up={rootCause ? 1 : 4} down={6} />}
      <Columns
        main={
          <>
            <IncidentAlerts pages={alerts} rootId={rootCause?.id} about={tally} />
            <Timeline incidentId={id} title="Timeline" />
          </>
        }
        side={
          <>
            <BlastRadius id={id} />
            {told && <Told alertId={told.value} chooser={chooser} />}
          </>
        }
      />
    </Page>
  );
}

function IncidentById({ id }: { id: string }) {
  return (
    <Await of={useData(INCIDENT, { id })}>
      {(data) => {
        const incident = nodeOf(data, "Incident");
        return incident ? <Incident incident={incident} /> : <NotFound />;
      }}
    </Await>
  );
}

export default function IncidentPage() {
  const { id = "" } = useParams();
  return <IncidentById key={id} id={id} />;
}
