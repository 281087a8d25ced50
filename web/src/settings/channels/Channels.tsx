import { IconSend } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { AddButton, PagedRows } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { usePolling } from "../../common/usePolling";
import { graphql } from "../../generated";
import { UnlessSending, Warning } from "../parts/warnings";
import { ChannelForm } from "./ChannelForm";
import { ChannelRow } from "./ChannelRow";

const CHANNELS = graphql(`
  query SettingsChannels($search: String, $after: String) {
    channels(search: $search, after: $after) {
      nodes {
        ...SettingsChannel
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export function Channels() {
  const [search] = useParameter("q");
  const channels = usePages(CHANNELS, { search }, (it) => it.channels);
  usePolling(10);
  const all = search || channels.loadMore ? [] : (channels.data ?? []);
  return (
    <Section
      title="Channels"
      about="Where Tocsin sends alerts. A default channel hears of all of them."
      actions={
        <AddButton onClick={() => openForm("New channel", <ChannelForm />, "lg")}>
          New channel
        </AddButton>
      }
    >
      <UnlessSending />
      {all.length > 0 && !all.some((it) => it.isDefault && !it.isPaused) && (
        <Warning>
          No default channel is active, so an alert that nobody follows reaches nobody.
        </Warning>
      )}
      <SearchBox label="Search channels" />
      <PagedRows
        of={channels}
        isFiltered={!!search}
        empty={
          <Empty icon={IconSend} title="No channels yet">
            Add Slack, Teams, email, PagerDuty or a webhook, so that alerts reach someone.
          </Empty>
        }
      >
        {(channel) => <ChannelRow key={channel.id} channel={channel} />}
      </PagedRows>
    </Section>
  );
}
