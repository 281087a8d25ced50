import { Alert, Badge, Button, Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../../api/useAction";
import { PageLink } from "../../common/links";
import { TitledRow } from "../../common/Rows";
import { Ago } from "../../common/Time";
import { counted, duration, humanised, namesOf, some } from "../../common/words";
import type { SettingsChannelFragment, SettingsChannelTestMutation } from "../../generated/graphql";
import { THRESHOLDS } from "./ChannelForm";
import { ChannelMenu } from "./ChannelMenu";
import { TEST } from "./documents";
import { KINDS } from "./kinds";

type Outcome = SettingsChannelTestMutation["channelTest"];

function Health({ channel: { id, health } }: { channel: SettingsChannelFragment }) {
  const log = `/settings/deliveries?channel=${id}`;
  return (
    <Text size="xs" mt={2} c={health.isFailing ? "var(--mantine-color-error)" : "dimmed"}>
      {health.lastFailure && health.failingSince && (
        <>
          <PageLink to={log}>{humanised(health.lastFailure)}</PageLink>, starting{" "}
          <Ago at={health.failingSince} />.{" "}
        </>
      )}
      {health.lastSuccessAt ? (
        <>
          Last delivered <Ago at={health.lastSuccessAt} />.
        </>
      ) : (
        "No alert delivered yet."
      )}{" "}
      {health.pendingCount > 0 && (
        <PageLink to={`${log}&status=PENDING`}>
          {counted(health.pendingCount, "message")} waiting
        </PageLink>
      )}
    </Text>
  );
}

export function ChannelRow({ channel }: { channel: SettingsChannelFragment }) {
  const { health, escalation, owners, clearedNamespaces } = channel;
  const test = useAction(TEST);
  const [outcome, setOutcome] = useState<Outcome>();

  async function sendTest() {
    setOutcome(undefined);
    setOutcome(await test.run({ id: channel.id }));
  }

  return (
    <TitledRow
      title={channel.name}
      badges={
        <>
          {channel.isDefault && <Badge>Default</Badge>}
          {channel.isPaused && <Badge color="yellow">Paused</Badge>}
          {health.isFailing && <Badge color="red">Failing</Badge>}
          {!health.isFailing && !channel.isPaused && health.lastSuccessAt && (
            <Badge color="green">Healthy</Badge>
          )}
        </>
      }
      facts={[
        channel.addresses?.length ? `Email to ${some(channel.addresses)}` : KINDS[channel.kind],
        THRESHOLDS[channel.minimumSeverity],
        owners.length > 0 && `Alerts of ${some(namesOf(owners))}`,
        clearedNamespaces.length > 0 && `Cleared for ${some(namesOf(clearedNamespaces))}`,
        escalation &&
          `Escalates to ${escalation.channel.name} after ${duration(escalation.afterMinutes * 60)}`,
      ]}
      note={<Health channel={channel} />}
      actions={
        <>
          <Button variant="default" size="xs" loading={test.isRunning} onClick={sendTest}>
            Send a test
          </Button>
          <ChannelMenu channel={channel} />
        </>
      }
    >
      {outcome && (
        <Alert
          color={outcome.isDelivered ? "green" : "red"}
          mt="xs"
          py="xs"
          withCloseButton
          closeButtonLabel="Dismiss"
          onClose={() => setOutcome(undefined)}
        >
          {outcome.failure
            ? `The test failed: ${humanised(outcome.failure)}. ${outcome.detail ?? ""}`
            : "The test was delivered."}
        </Alert>
      )}
    </TitledRow>
  );
}
