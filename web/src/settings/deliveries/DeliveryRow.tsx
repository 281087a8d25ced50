import { Badge, Button, Paper, Stack, Text } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconChevronDown, IconChevronUp } from "@tabler/icons-react";
import { announce, useAction } from "../../api/useAction";
import { useData } from "../../api/useData";
import { confirm } from "../../common/confirm";
import { PageLink } from "../../common/links";
import { TitledRow } from "../../common/Rows";
import { Await } from "../../common/states";
import { Ago, Instant } from "../../common/Time";
import { counted, humanised } from "../../common/words";
import { graphql } from "../../generated";
import type { DeliveryStatus, SettingsDeliveryFragment } from "../../generated/graphql";

graphql(`
  fragment SettingsDelivery on Delivery {
    id
    status
    attemptCount
    failure
    kind
    sentence
    address
    messageId
    createdAt
    nextAttemptAt
    alert {
      id
    }
    channel {
      name
      isDeleted
    }
  }
`);

const ATTEMPTS = graphql(`
  query SettingsAttempts($id: ID!) {
    node(id: $id) {
      ... on Delivery {
        attempts {
          number
          at
          failure
          detail
        }
      }
    }
  }
`);

const RETRY = graphql(`
  mutation SettingsDeliveryRetry($id: ID!) {
    deliveryRetry(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

export const STATUSES: Record<DeliveryStatus, string> = {
  PENDING: "Waiting",
  DELIVERED: "Delivered",
  FAILED: "Failed",
};

const COLORS: Record<DeliveryStatus, string> = {
  PENDING: "yellow",
  DELIVERED: "green",
  FAILED: "red",
};

function Attempts({ delivery }: { delivery: SettingsDeliveryFragment }) {
  return (
    <Paper withBorder p="xs" mt="xs">
      <Await of={useData(ATTEMPTS, { id: delivery.id })}>
        {({ node }) => (
          <Stack gap={4}>
            {node &&
              "attempts" in node &&
              node.attempts.map(({ number, at, failure, detail }, n) => (
                <Text key={n} size="xs">
                  <Text span inherit c="dimmed">
                    Attempt {number}, <Instant at={at} />:
                  </Text>{" "}
                  {failure ? `${humanised(failure)}. ${detail ?? ""}` : "Delivered."}
                </Text>
              ))}
            <Text size="xs" c="dimmed">
              The receiver knows it as {delivery.messageId}.
            </Text>
          </Stack>
        )}
      </Await>
    </Paper>
  );
}

export function DeliveryRow({ delivery }: { delivery: SettingsDeliveryFragment }) {
  const { id, status, alert, channel, address, failure, nextAttemptAt } = delivery;
  const sentence = delivery.sentence ?? "";
  const [isOpen, { toggle }] = useDisclosure();
  const retry = useAction(RETRY);
  const Chevron = isOpen ? IconChevronUp : IconChevronDown;
  const channelName = channel && channel.name + (channel.isDeleted ? " (deleted)" : "");
  const destination = [channelName, address].filter(Boolean).join(", ");

  const sendAgain = () =>
    confirm({
      title: "Send this again?",
      text: `It goes to ${destination}, followed by later messages about the same alert: ${sentence}`,
      verb: "Send again",
      async act() {
        if (await retry.run({ id })) announce("It is queued again.");
      },
    });

  return (
    <TitledRow
      title={alert ? <PageLink to={`/alerts/${alert.id}`}>{sentence}</PageLink> : sentence}
      badges={
        <Badge color={COLORS[status]}>
          {status === "FAILED" ? "Not delivered" : STATUSES[status]}
        </Badge>
      }
      facts={[
        <Instant at={delivery.createdAt} />,
        humanised(delivery.kind),
        destination && `To ${destination}`,
        failure && humanised(failure),
        nextAttemptAt && Date.parse(nextAttemptAt) > Date.now() + 60_000 && (
          <>
            Next attempt <Ago at={nextAttemptAt} />
          </>
        ),
      ]}
      actions={
        <>
          {delivery.attemptCount > 0 && (
            <Button
              variant="subtle"
              color="gray"
              size="xs"
              rightSection={<Chevron size={14} aria-hidden />}
              aria-expanded={isOpen}
              onClick={toggle}
            >
              {counted(delivery.attemptCount, "attempt")}
            </Button>
          )}
          {status !== "PENDING" && !channel?.isDeleted && (
            <Button variant="default" size="xs" onClick={sendAgain}>
              Send again
            </Button>
          )}
        </>
      }
    >
      {isOpen && <Attempts delivery={delivery} />}
    </TitledRow>
  );
}
