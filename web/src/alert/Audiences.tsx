import { Badge, Button, Text } from "@mantine/core";
import { useState } from "react";
import { Aside, joined, Nothing } from "../common/layout";
import { PageLink } from "../common/links";
import { Row, Rows } from "../common/Rows";
import { Instant } from "../common/Time";
import { counted, humanised, number } from "../common/words";
import { graphql } from "../generated";
import type { AudienceFragment, AudienceKind, DecisionReason } from "../generated/graphql";
import { useViewer } from "../session/viewer";

const AT_FIRST = 8;

graphql(`
  fragment Audience on AudienceDecision {
    kind
    reason
    address
    ruleName
    channel {
      id
      name
    }
    user {
      name
    }
    delivery {
      status
      failure
      attemptCount
      finishedAt
    }
  }
`);

const CONCERNS: Record<AudienceKind, string | null> = {
  DEFAULT_CHANNEL: "Default channel",
  OWNER_CHANNEL: "An owner's channel",
  SUITE_CHANNEL: "The suite's channel",
  RECIPIENT: "Recipient",
  VIEW_FOLLOWER: "Follows a view that holds it",
  NAMESPACE_OWNER: "Owns its namespace",
  RULE: "By a rule",
  ESCALATION: "By escalation",
  PARTICIPANT: "Takes part in the incident",
  OPERATOR: "Looks after Tocsin",
  NONE: null,
};

const REASONS: Record<DecisionReason, string | null> = {
  TOLD: null,
  TOLD_ANOTHER_WAY: "The same message reached them for another reason",
  NOT_VISIBLE: "May not see the entity or its test",
  HALTED: "A halt or a maintenance window held it",
  NOTIFICATIONS_OFF: "Notifications were turned off",
  PAUSED: "The channel was paused",
  ENVIRONMENT_PAUSED: "Its environment was paused",
  SUITE_OFF: "The suite's policy is turned off",
  BELOW_SUITE_THRESHOLD: "Below the suite's threshold",
  WITHIN_ALLOWED_ERRORS: "Within the suite's allowed errors",
  BELOW_MINIMUM_DROP: "Less than their minimum drop",
  NOT_IN_FORMAT: "ODD's format has no form for this",
  BELOW_THRESHOLD: "Below the channel's minimum severity",
  REPEAT: "The same failure, continuing",
  FLAPPING: "Knows that it is flapping",
  ACKNOWLEDGED: "The incident was acknowledged, and this is no worse",
  SAME_INCIDENT: "The incident's messages cover it",
  ALREADY_OVER: "It was over when Tocsin heard of it",
  OLD_FAILURE: "It ended over a day before it arrived",
  NOT_TOLD_OF_FAILURE: "Had not heard of the failure",
  NO_ADDRESS: "Has no email address",
  NOT_FOLLOWING: "Did not follow it at the time",
  SET_ASIDE: "Tocsin could not route it",
};

function nameOf({ channel, user, address }: AudienceFragment) {
  return channel?.name ?? user?.name ?? address ?? "Any destination";
}

function isTold({ reason }: AudienceFragment) {
  return reason === "TOLD" || reason === "TOLD_ANOTHER_WAY";
}

function Verdict({ audience }: { audience: AudienceFragment }) {
  const { delivery } = audience;
  if (!isTold(audience)) return <Badge color="gray">Not told</Badge>;
  if (delivery?.status === "FAILED") return <Badge color="red">Not delivered</Badge>;
  if (delivery?.status !== "PENDING") return <Badge color="green">Told</Badge>;
  return <Badge color="yellow">{delivery.failure ? "Retrying" : "Sending"}</Badge>;
}

export function Audiences({ audiences }: { audiences: AudienceFragment[] }) {
  const [count, setCount] = useState(AT_FIRST);
  const { isAdmin } = useViewer();
  // The server answers for every channel, and most have nothing to do with any one alert.
  const bystanders = audiences.filter((it) => it.reason === "NOT_FOLLOWING");
  const concerned = audiences
    .filter((it) => it.reason !== "NOT_FOLLOWING")
    .sort((a, b) => Number(isTold(b)) - Number(isTold(a)));
  if (!audiences.length) return <Nothing>It concerned nobody.</Nothing>;
  return (
    <div>
      <Rows>
        {concerned.slice(0, count).map((audience, n) => {
          const { ruleName, delivery, channel } = audience;
          const isDelivered = delivery?.status === "DELIVERED";
          return (
            <Row key={n} after={<Verdict audience={audience} />}>
              <Text size="sm">{nameOf(audience)}</Text>
              <Aside>
                {joined([
                  ruleName ? `By the rule ${ruleName}` : CONCERNS[audience.kind],
                  REASONS[audience.reason],
                  isDelivered && delivery.finishedAt && <Instant at={delivery.finishedAt} />,
                  !isDelivered &&
                    delivery?.failure &&
                    `${humanised(delivery.failure)}, after ${counted(delivery.attemptCount, "attempt")}`,
                  isAdmin && delivery?.status === "FAILED" && (
                    <PageLink
                      to={`/settings/deliveries?status=FAILED${channel ? `&channel=${channel.id}` : ""}`}
                    >
                      Delivery log
                    </PageLink>
                  ),
                ])}
              </Aside>
            </Row>
          );
        })}
      </Rows>
      {concerned.length > count && (
        <Button variant="subtle" size="compact-sm" mt={4} onClick={() => setCount(count + 100)}>
          Show more ({number(concerned.length - count)} left)
        </Button>
      )}
      {bystanders.length > 0 && (
        <Text size="xs" c="dimmed" mt={concerned.length ? "xs" : 0} lineClamp={3}>
          Not told, as it was no concern of theirs: {bystanders.map(nameOf).join(", ")}
        </Text>
      )}
    </div>
  );
}
