import { Badge, Menu } from "@mantine/core";
import { IconDatabase } from "@tabler/icons-react";
import { Link } from "react-router";
import { usePages } from "../../api/useData";
import { EnvironmentBadge } from "../../common/badges";
import { PageLink } from "../../common/links";
import { Section } from "../../common/Page";
import { Empty } from "../../common/states";
import { Ago } from "../../common/Time";
import { counted, duration, humanised } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsSourceFragment } from "../../generated/graphql";
import { openDialog } from "../parts/forms";
import { AddButton, PagedRows, Row, RowMenu } from "../parts/Rows";
import { SearchBox, useParameter } from "../parts/search";
import { usePolling } from "../parts/usePolling";
import { IngestionProblems } from "./IngestionProblems";
import { HeartbeatForm, PlacementForm, SourceForm } from "./sourceForms";

graphql(`
  fragment SettingsSource on DataSource {
    id
    oddrn
    name
    description
    environment
    namespace {
      id
      name
      isRestricted
    }
    health {
      isUnhealthy
      failureCount
      failure
      failingSince
      heartbeatSeconds
    }
  }
`);

const SOURCES = graphql(`
  query SettingsSources($search: String, $after: String) {
    dataSources(search: $search, first: 20, after: $after) {
      nodes {
        ...SettingsSource
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

function SourceRow({ source }: { source: SettingsSourceFragment }) {
  const { health, namespace } = source;
  return (
    <Row
      title={source.name}
      badges={
        <>
          <EnvironmentBadge name={source.environment} />
          {health.failure && (
            <Badge color={health.isUnhealthy ? "red" : "yellow"}>
              {health.isUnhealthy ? "Unhealthy" : "Failing"}
            </Badge>
          )}
        </>
      }
      facts={[
        source.oddrn !== source.name && source.oddrn,
        source.description,
        namespace && `In ${namespace.name}${namespace.isRestricted ? ", which is restricted" : ""}`,
        health.heartbeatSeconds
          ? `Expected every ${duration(health.heartbeatSeconds)}`
          : "No heartbeat",
        health.failure && health.failingSince && (
          <>
            {humanised(health.failure)}: {counted(health.failureCount, "failure")}, the first{" "}
            <Ago at={health.failingSince} />
          </>
        ),
      ]}
      actions={
        <RowMenu name={source.name}>
          <Menu.Item onClick={() => openDialog("Heartbeat", <HeartbeatForm source={source} />)}>
            Heartbeat
          </Menu.Item>
          <Menu.Item
            onClick={() => openDialog("Move to a namespace", <PlacementForm source={source} />)}
          >
            Move to a namespace
          </Menu.Item>
          <Menu.Item component={Link} to={`/alerts?source=${source.id}`}>
            Its alerts
          </Menu.Item>
        </RowMenu>
      }
    />
  );
}

export function Sources() {
  const [search] = useParameter("q");
  const sources = usePages(SOURCES, { search }, (it) => it.dataSources);
  usePolling(10);
  return (
    <>
      <Section
        title="Sources"
        about={
          <p style={{ margin: 0 }}>
            The systems that report to Tocsin.{" "}
            <PageLink to="/start">Connect dbt, Airflow or a script</PageLink>.
          </p>
        }
        actions={
          <AddButton onClick={() => openDialog("New source", <SourceForm />)}>New source</AddButton>
        }
      >
        <SearchBox label="Search sources" />
        <PagedRows
          of={sources}
          isFiltered={!!search}
          empty={
            <Empty icon={IconDatabase} title="Nothing has reported yet">
              A source appears with its first report.
            </Empty>
          }
        >
          {(source) => <SourceRow key={source.id} source={source} />}
        </PagedRows>
      </Section>
      <IngestionProblems />
    </>
  );
}
