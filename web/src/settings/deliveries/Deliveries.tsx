import { Button, Group, SegmentedControl, Select } from "@mantine/core";
import { IconListCheck } from "@tabler/icons-react";
import { announce, useAction } from "../../api/useAction";
import { useData, usePages } from "../../api/useData";
import { confirm } from "../../common/confirm";
import { NamedSelect } from "../../common/NamedPicker";
import { Section } from "../../common/Page";
import { PagedRows } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { usePolling } from "../../common/usePolling";
import { counted, humanised, optionsOf } from "../../common/words";
import { graphql } from "../../generated";
import { DeliveryFailure, DeliveryStatus } from "../../generated/graphql";
import { UnlessSending } from "../parts/warnings";
import { DeliveryRow, STATUSES } from "./DeliveryRow";

const DELIVERIES = graphql(`
  query SettingsDeliveries($filter: DeliveryFilter, $after: String) {
    deliveries(filter: $filter, after: $after) {
      nodes {
        ...SettingsDelivery
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const FAILED = graphql(`
  query SettingsFailedDeliveries($channelIds: [ID!]) {
    deliveries(filter: { statuses: [FAILED], channelIds: $channelIds }, first: 1) {
      totalCount
    }
  }
`);

const RETRY_FAILED = graphql(`
  mutation SettingsRetryFailed($channelId: ID) {
    deliveriesRetryFailed(channelId: $channelId) {
      retriedCount
      userErrors {
        message
      }
    }
  }
`);

const FAILURES = Object.values(DeliveryFailure);

const deliveriesCounted = (count: number) => counted(count, "failed delivery", "failed deliveries");

function RetryFailed({ channelId }: { channelId: string | null }) {
  const count = useData(FAILED, { channelIds: channelId ? [channelId] : null }).data?.deliveries
    .totalCount;
  const retry = useAction(RETRY_FAILED);
  if (!count) return null;
  const ask = () =>
    confirm({
      title: `Send ${deliveriesCounted(count)} again?`,
      text: `That is every one ${channelId ? "of this channel" : "of every destination"}, whatever the other filters say. Later messages about the same alerts follow them.`,
      verb: "Send again",
      async act() {
        const done = await retry.run({ channelId });
        if (done) announce(`Queued ${deliveriesCounted(done.retriedCount)} again.`);
      },
    });
  return (
    <Button size="xs" onClick={ask}>
      Send all failed again
    </Button>
  );
}

export function Deliveries() {
  const [givenStatus, setStatus] = useParameter("status");
  const [givenFailure, setFailure] = useParameter("failure");
  const [channelId, setChannelId] = useParameter("channel");
  const [address] = useParameter("q");
  const status = Object.values(DeliveryStatus).find((it) => it === givenStatus);
  const failure = FAILURES.find((it) => it === givenFailure);
  const filter = {
    statuses: status && [status],
    failures: failure && [failure],
    channelIds: channelId ? [channelId] : null,
    address,
  };
  const deliveries = usePages(DELIVERIES, { filter }, (it) => it.deliveries);
  usePolling(deliveries.data?.some((it) => it.status === "PENDING") ? 3 : 10);
  return (
    <Section
      title="Delivery log"
      about="Every message, newest first, and what came of it. Tests of a channel are not kept."
      actions={<RetryFailed channelId={channelId} />}
    >
      <UnlessSending />
      <Group gap="xs">
        <SegmentedControl
          size="xs"
          aria-label="Status"
          data={[{ value: "ALL", label: "All" }, ...optionsOf(STATUSES)]}
          value={status ?? "ALL"}
          onChange={(chosen) => setStatus(chosen === "ALL" ? null : chosen)}
        />
        <NamedSelect
          listing="channels"
          clearable
          size="xs"
          flex="1 1 9rem"
          aria-label="Channel"
          placeholder="Any channel"
          value={channelId}
          onChange={setChannelId}
        />
        <Select
          size="xs"
          flex="1 1 9rem"
          aria-label="Failure"
          placeholder="Any outcome"
          clearable
          clearButtonProps={{ "aria-label": "Clear the failure" }}
          data={FAILURES.map((value) => ({ value, label: humanised(value) }))}
          value={failure ?? null}
          onChange={setFailure}
        />
        <SearchBox label="Whole email address" flex="1 1 11rem" />
      </Group>
      <PagedRows
        of={deliveries}
        isFiltered={Object.values(filter).some(Boolean)}
        empty={
          <Empty icon={IconListCheck} title="Nothing has been sent">
            Messages show here as soon as they are queued.
          </Empty>
        }
      >
        {(delivery) => <DeliveryRow key={delivery.id} delivery={delivery} />}
      </PagedRows>
    </Section>
  );
}
