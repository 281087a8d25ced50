import { Box, Button, Group, Loader, Text } from "@mantine/core";
import { IconArrowRight, IconLock } from "@tabler/icons-react";
import { useEffect } from "react";
import { Link } from "react-router";
import { useData } from "../api/useData";
import { PageLink } from "../common/links";
import { Page } from "../common/Page";
import { Rows } from "../common/Rows";
import { Await, Empty } from "../common/states";
import { usePolling } from "../common/usePolling";
import { counted } from "../common/words";
import { graphql } from "../generated";
import type { StartQuery } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { ChannelRow } from "../settings/channels/ChannelRow";
import { AddressForm } from "../settings/general/AddressForm";
import { UnlessSending, Warning } from "../settings/parts/warnings";
import { Connection } from "./Connection";
import { FirstChannelForm } from "./FirstChannelForm";
import { Step } from "./Step";

const START = graphql(`
  query Start {
    settings {
      ...SettingsAddress
    }
    entities(first: 1) {
      totalCount
    }
    channels(first: 200) {
      nodes {
        ...SettingsChannel
      }
    }
    alertCounts(filter: { statuses: [OPEN] }) {
      all
    }
    ingestionProblems(first: 1) {
      nodes {
        message
      }
    }
  }
`);

function FirstReport({ entities, alertCounts, ingestionProblems }: StartQuery) {
  const [problem] = ingestionProblems.nodes;
  const open = alertCounts.all
    ? `${counted(alertCounts.all, "alert is", "alerts are")} open.`
    : "No alert is open.";
  return (
    <>
      <Group gap="xs" justify="space-between" aria-live="polite">
        {entities.totalCount ? (
          <>
            <Text size="sm">Reports are arriving. {open}</Text>
            <Button
              component={Link}
              to="/alerts"
              rightSection={<IconArrowRight size={16} aria-hidden />}
            >
              Go to the queue
            </Button>
          </>
        ) : (
          <Group gap="xs">
            <Loader size="xs" />
            <Text size="sm">Waiting for the first report…</Text>
          </Group>
        )}
      </Group>
      {problem && (
        <Warning>
          Something that was sent <PageLink to="/settings/sources">could not be stored</PageLink>:{" "}
          {problem.message}
        </Warning>
      )}
    </>
  );
}

function Steps(state: StartQuery) {
  const { settings } = state;
  const hasReports = state.entities.totalCount > 0;
  const defaults = state.channels.nodes.filter((it) => it.isDefault);
  // No subscription tells of a report that raises nothing, nor of one that was refused.
  usePolling(hasReports ? 10 : 2);
  return (
    <>
      <Step
        number={1}
        title="Confirm the public address"
        about="Links in messages lead there, and pipelines report there."
        isDone={settings.isBaseUrlChosen}
      >
        <AddressForm settings={settings} />
      </Step>
      <Step
        number={2}
        title="Add a default channel"
        about="It hears of every alert, so that none goes unnoticed."
        isDone={defaults.length > 0}
      >
        <UnlessSending />
        {defaults.length ? (
          <Rows>
            {defaults.map((channel) => (
              <ChannelRow key={channel.id} channel={channel} />
            ))}
          </Rows>
        ) : (
          <FirstChannelForm />
        )}
      </Step>
      <Step
        number={3}
        title="Connect a pipeline"
        about="One is enough to begin with. Come back here for the others."
        isDone={hasReports}
      >
        <Connection url={settings.isBaseUrlChosen ? settings.baseUrl : location.origin} />
      </Step>
      <Step
        number={4}
        title="See the first report"
        about="It shows here within seconds, whether the run passed or failed."
        isDone={hasReports}
      >
        <FirstReport {...state} />
      </Step>
    </>
  );
}

export default function StartPage() {
  const { isAdmin } = useViewer();
  const start = useData(START, {}, { isPaused: !isAdmin });
  const isFinished = !isAdmin || start.data?.entities.totalCount;
  // The queue leads here until it finds this, so leaving must not lead back.
  useEffect(() => sessionStorage.setItem("guided", "true"), []);
  return (
    <Box maw={820} mx="auto">
      <Page
        title="Set up Tocsin"
        about="Four steps to your first alert. All of it can be changed later in Settings."
        actions={
          <Button component={Link} to="/alerts" variant="default" size="xs">
            {isFinished ? "Close" : "Skip for now"}
          </Button>
        }
      >
        {isAdmin ? (
          <Await of={start}>{(state) => <Steps {...state} />}</Await>
        ) : (
          <Empty icon={IconLock} title="An admin sets Tocsin up">
            Ask one to connect your pipelines. You choose what you hear of under{" "}
            <PageLink to="/settings/my-alerts">My alerts</PageLink>.
          </Empty>
        )}
      </Page>
    </Box>
  );
}
