import { Button } from "@mantine/core";
import { IconDownload, IconMailbox } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { Section } from "../../common/Page";
import { PagedRows } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { graphql } from "../../generated";
import { RecipientImport } from "./RecipientImport";
import { RecipientRow } from "./RecipientRow";
import { keyOf } from "./rewriteRow";

const ALL = graphql(`
  query SettingsAllRecipients($search: String, $after: String) {
    allRecipients(search: $search, after: $after) {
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

const FORMATS = { xlsx: "Export for Excel", csv: "Export CSV" };

export function Recipients() {
  const [search] = useParameter("q");
  const rows = usePages(ALL, { search }, (it) => it.allRecipients);
  return (
    <>
      <RecipientImport />
      <Section
        title="Recipients"
        about="Every user, address and channel that follows an entity."
        actions={Object.entries(FORMATS).map(([extension, label]) => (
          <Button
            key={extension}
            component="a"
            href={`/export/recipients.${extension}`}
            download
            variant="default"
            size="xs"
            leftSection={<IconDownload size={14} aria-hidden />}
          >
            {label}
          </Button>
        ))}
      >
        <SearchBox label="Search entities and recipients" />
        <PagedRows
          of={rows}
          isFiltered={!!search}
          empty={
            <Empty icon={IconMailbox} title="No recipients">
              Add them with the bell on an entity's page, or import a file.
            </Empty>
          }
        >
          {(row) => <RecipientRow key={row.entity.id + keyOf(row)} row={row} />}
        </PagedRows>
      </Section>
    </>
  );
}
