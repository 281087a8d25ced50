import { Text } from "@mantine/core";
import { Aside, joined } from "../common/layout";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Instant } from "../common/Time";
import { graphql } from "../generated";
import type { StatusChangeFragment, StatusReason } from "../generated/graphql";

graphql(`
  fragment StatusChange on StatusChange {
    reason
    at
    note
    by {
      name
    }
  }
`);

export const STATUS_REASONS: Record<StatusReason, string> = {
  RAISED: "Opened",
  RESOLVED_BY_HAND: "Resolved",
  REOPENED_BY_HAND: "Reopened",
  RECOVERED: "Recovered",
  ENTITY_DELETED: "Closed without a recovery: its entity or test was deleted",
  TEST_MOVED: "Closed without a recovery: its test now checks other datasets",
  RUN_CORRECTED: "Closed without a recovery: the failed run was corrected",
  TURNED_OFF: "Closed without a recovery: its check was turned off",
  MERGED: "Closed: its entity was merged with one that has the same alert",
};

export function StatusHistory({ changes }: { changes: StatusChangeFragment[] }) {
  return (
    <Section title="Status history">
      <Rows>
        {changes.toReversed().map(({ reason, at, note, by }, n) => (
          <Row key={n}>
            <Text size="sm">{joined([STATUS_REASONS[reason], by && `by ${by.name}`], " ")}</Text>
            {note && (
              <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
                “{note}”
              </Text>
            )}
            <Aside>
              <Instant at={at} />
            </Aside>
          </Row>
        ))}
      </Rows>
    </Section>
  );
}
