import { Alert, Button, Group, Text } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { announce, useAction } from "../api/useAction";
import { useData } from "../api/useData";
import { graphql } from "../generated";

const RESTORATION = graphql(`
  query Restoration {
    restoration {
      waitingCount
    }
  }
`);

const RESUME = graphql(`
  mutation SendingResume($discardWaiting: Boolean!) {
    sendingResume(discardWaiting: $discardWaiting) {
      userErrors {
        message
      }
    }
  }
`);

/** On every page, and not to be dismissed, for as long as a restored Tocsin holds its messages. */
export function RestoredNotice() {
  const restoration = useData(RESTORATION, {}).data?.restoration;
  const { run, isRunning } = useAction(RESUME);
  if (!restoration) return null;
  const waiting = restoration.waitingCount;

  async function resume(discardWaiting: boolean) {
    if (await run({ discardWaiting })) announce("Tocsin is sending again.");
  }

  return (
    <Alert
      color="red"
      radius={0}
      icon={<IconAlertTriangle />}
      title="Nothing is being sent: this Tocsin was restored from a backup"
    >
      {waiting == null ? (
        <Text inherit>Nobody is told of any alert until an admin resumes sending.</Text>
      ) : (
        <>
          <Text inherit>
            Resume only if the original has stopped. Messages waiting: {waiting.toLocaleString()}.
            The original may have sent some of them after the backup. Those that end an alert are
            sent either way.
          </Text>
          <Group mt="xs" gap="xs">
            <Button size="xs" disabled={isRunning} onClick={() => resume(false)}>
              Resume and send them
            </Button>
            <Button size="xs" variant="default" disabled={isRunning} onClick={() => resume(true)}>
              Resume and discard them
            </Button>
          </Group>
        </>
      )}
    </Alert>
  );
}
