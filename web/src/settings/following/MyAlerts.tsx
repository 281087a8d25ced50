import { IconBell } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { PageLink } from "../../common/links";
import { Section } from "../../common/Page";
import { PagedRows } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { graphql } from "../../generated";
import { FollowedViews } from "./FollowedViews";
import { RecipientRow } from "./RecipientRow";

const MINE = graphql(`
  query SettingsMyRecipients($search: String, $after: String) {
    myRecipients(search: $search, after: $after) {
      nodes {
        ...SettingsRecipient
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export function MyAlerts() {
  const [search] = useParameter("q");
  const rows = usePages(MINE, { search }, (it) => it.myRecipients);
  return (
    <>
      <FollowedViews />
      <Section title="Entities that you follow" about="You are a recipient of each of these.">
        <SearchBox label="Search entities" />
        <PagedRows
          of={rows}
          isFiltered={!!search}
          empty={
            <Empty icon={IconBell} title="You follow no entity">
              Find one in the <PageLink to="/entities">catalog</PageLink>, and press its bell.
            </Empty>
          }
        >
          {(row) => <RecipientRow key={row.entity.id} row={row} isOwn />}
        </PagedRows>
      </Section>
    </>
  );
}
