import { Badge, Button, Group, Menu, Text } from "@mantine/core";
import { useParams } from "react-router";
import { useData } from "../api/useData";
import { useLiveRefresh } from "../api/useLiveRefresh";
import { EnvironmentBadge, SeverityBadge, StatusBadge } from "../common/badges";
import { Columns } from "../common/layout";
import { PageLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Page, Section } from "../common/Page";
import { Await, NotFound } from "../common/states";
import { Ago } from "../common/Time";
import { reopenAlerts, resolveAlerts } from "../common/triage";
import { ALERT_TYPES, counted, shortened } from "../common/words";
import { graphql } from "../generated";
import type { AlertPageFragment } from "../generated/graphql";
import { BlastRadius } from "../incident/BlastRadius";
import { Handling } from "../incident/Handling";
import { NextSteps } from "../incident/NextSteps";
import { useSplit } from "../incident/split";
import { Timeline } from "../incident/Timeline";
import { Lineage } from "../lineage/Lineage";
import { Evidence } from "./Evidence";
import { Fold } from "./Fold";
import { Occurrences } from "./Occurrences";
import { STATUS_REASONS, StatusHistory } from "./StatusHistory";
import { Told } from "./Told";

graphql(`
  fragment AlertPage on Alert {
    ...Evidence
    status
    statusReason
    statusUpdatedAt
    severity
    reach
    canWork
    statusHistory {
      ...StatusChange
    }
    fold {
      ...FoldReasons
    }
    incident {
      ...Handling
      cause
      rootCause {
        ...Evidence
      }
      alertCount
    }
  }
`);

const ALERT = graphql(`
  query AlertPage($id: ID!) {
    node(id: $id) {
      __typename
      ...AlertPage
    }
  }
`);

function Standing({ alert }: { alert: AlertPageFragment }) {
  const { incident } = alert;
  return (
    <Group gap="4px 8px">
      <SeverityBadge severity={alert.severity} />
      <StatusBadge status={alert.status} />
      <EnvironmentBadge name={alert.environment} />
      {alert.reach === "NOBODY" && <Badge color="red">Reached nobody</Badge>}
      <Text size="sm">
        {ALERT_TYPES[alert.type]} · {STATUS_REASONS[alert.statusReason].toLowerCase()}{" "}
        <Ago at={alert.statusUpdatedAt} />
        {incident && (
          <>
            {" · "}
            <PageLink to={`/incidents/${incident.id}`}>
              incident of {counted(incident.alertCount, "alert")}
            </PageLink>
          </>
        )}
      </Text>
    </Group>
  );
}

function Alert({ alert }: { alert: AlertPageFragment }) {
  const { incident, fold, entity } = alert;
  const split = useSplit();
  useLiveRefresh({ incidentIds: incident ? [incident.id] : [] });

  const isOpen = alert.status === "OPEN";
  const triage = alert.canWork && (
    <Button
      variant="default"
      px="sm"
      onClick={() => (isOpen ? resolveAlerts : reopenAlerts)([alert])}
    >
      {isOpen ? "Resolve" : "Reopen"}
    </Button>
  );
  const more = alert.canWork && fold && (
    <Menu.Item onClick={() => split([alert])}>Split from its incident</Menu.Item>
  );
  const what = (
    <Section title="What happened">
      {fold && incident && (
        <div>
          <Text size="sm" fw={550} lineClamp={3}>
            Root cause: <PageLink to={`/incidents/${incident.id}`}>{incident.cause}</PageLink>
          </Text>
          <Fold fold={fold} />
        </div>
      )}
      <Evidence alert={alert} />
    </Section>
  );
  return (
    <Page title={shortened(alert.summary)} about={<Standing alert={alert} />}>
      {incident && <Handling incident={incident} alert={alert} triage={triage} more={more} />}
      <Columns
        main={what}
        side={
          incident && (
            <NextSteps incidentId={incident.id} alert={alert} cause={incident.rootCause} />
          )
        }
      />
      <Lineage entityId={entity.id} up={2} down={4} />
      <Columns
        main={
          <>
            {incident && <Timeline incidentId={incident.id} title="Timeline of its incident" />}
            <Occurrences alertId={alert.id} count={alert.occurrenceCount} />
          </>
        }
        side={
          <>
            <BlastRadius id={alert.id} />
            <Told alertId={alert.id} />
            <StatusHistory changes={alert.statusHistory} />
          </>
        }
      />
    </Page>
  );
}

function AlertById({ id }: { id: string }) {
  return (
    <Await of={useData(ALERT, { id })}>
      {(data) => {
        const alert = nodeOf(data, "Alert");
        return alert ? <Alert alert={alert} /> : <NotFound />;
      }}
    </Await>
  );
}

export default function AlertPage() {
  const { id = "" } = useParams();
  return <AlertById key={id} id={id} />;
}
