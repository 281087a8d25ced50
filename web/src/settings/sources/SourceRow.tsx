import { Badge, Menu, Text } from "@mantine/core";
import { Link } from "react-router";
import { useAction } from "../../api/useAction";
import { confirm } from "../../common/confirm";
import { openForm } from "../../common/forms";
import { RowMenu, TitledRow } from "../../common/Rows";
import { Ago } from "../../common/Time";
import { counted, duration, humanised } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsSourceFragment } from "../../generated/graphql";
import { PollForm } from "./PollForm";
import { HeartbeatForm, PlacementForm } from "./sourceForms";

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
    airflowPoll {
      namespace
      url
      intervalSeconds
      polledAt
      error
      dagCount
    }
  }
`);

const POLL_NOW = graphql(`
  mutation SettingsPollNow($id: ID!) {
    airflowPollNow(dataSourceId: $id) {
      userErrors {
        message
      }
    }
  }
`);

const REMOVE_POLL = graphql(`
  mutation SettingsPollRemove($id: ID!) {
    airflowPollRemove(dataSourceId: $id) {
      userErrors {
        message
      }
    }
  }
`);

function State({ source: { health, airflowPoll: poll } }: { source: SettingsSourceFragment }) {
  return (
    <>
      {poll && (
        <Text size="xs" mt={2} c="dimmed">
          Polls {poll.url} every {duration(poll.intervalSeconds)}.{" "}
          {poll.polledAt && !poll.error && (
            <>
              It saw {counted(poll.dagCount ?? 0, "DAG")} <Ago at={poll.polledAt} />.
            </>
          )}
        </Text>
      )}
      {health.failure && health.failingSince && (
        <Text size="xs" mt={2} c="var(--mantine-color-error)">
          {humanised(health.failure)}: {counted(health.failureCount, "failure")}, starting{" "}
          <Ago at={health.failingSince} />. {poll?.error}
        </Text>
      )}
    </>
  );
}

export function SourceRow({ source }: { source: SettingsSourceFragment }) {
  const { id, name, health, namespace } = source;
  const pollNow = useAction(POLL_NOW);
  const removal = useAction(REMOVE_POLL);

  const stopPolling = () =>
    confirm({
      title: "Stop polling?",
      text: `Its DAGs and their alerts stay, but nothing new is heard of ${name} unless it pushes.`,
      verb: "Stop polling",
      isDangerous: true,
      act: () => removal.run({ id }),
    });

  return (
    <TitledRow
      title={name}
      badges={
        <>
          {health.failure && (
            <Badge color={health.isUnhealthy ? "red" : "yellow"}>
              {health.isUnhealthy ? "Unhealthy" : "Failing"}
            </Badge>
          )}
          {pollNow.isRunning && <Badge>Polling…</Badge>}
        </>
      }
      facts={[
        source.oddrn !== name && source.oddrn,
        source.description,
        namespace && `In ${namespace.name}${namespace.isRestricted ? ", which is restricted" : ""}`,
        health.heartbeatSeconds && `Expected every ${duration(health.heartbeatSeconds)}`,
      ]}
      note={<State source={source} />}
      actions={
        <RowMenu name={name}>
          <Menu.Item onClick={() => openForm("Heartbeat", <HeartbeatForm source={source} />)}>
            Heartbeat
          </Menu.Item>
          <Menu.Item
            onClick={() => openForm("Move to a namespace", <PlacementForm source={source} />)}
          >
            Move to a namespace
          </Menu.Item>
          <Menu.Item component={Link} to={`/alerts?source=${id}`}>
            Its alerts
          </Menu.Item>
          {source.airflowPoll && (
            <>
              <Menu.Divider />
              <Menu.Item onClick={() => pollNow.run({ id })}>Poll now</Menu.Item>
              <Menu.Item onClick={() => openForm("Change the poll", <PollForm source={source} />)}>
                Change the poll
              </Menu.Item>
              <Menu.Item c="var(--mantine-color-error)" onClick={stopPolling}>
                Stop polling
              </Menu.Item>
            </>
          )}
        </RowMenu>
      }
    />
  );
}
