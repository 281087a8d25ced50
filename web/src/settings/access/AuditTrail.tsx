import { Badge, Spoiler, Stack, Text } from "@mantine/core";
import { IconHistory } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { Section } from "../../common/Page";
import { PagedRows, TitledRow } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { Instant } from "../../common/Time";
import { useParameter } from "../../common/useAddress";
import { counted, some } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsAuditTrailQuery } from "../../generated/graphql";

type Entry = SettingsAuditTrailQuery["auditTrail"]["nodes"][number];

const TRAIL = graphql(`
  query SettingsAuditTrail($search: String, $after: String) {
    auditTrail(search: $search, after: $after) {
      nodes {
        at
        action
        userName
        tokenName
        subjects
        changeCount
        changes {
          subject
          isNew
          fields {
            name
            before
            after
          }
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

function Change({ subject, isNew, fields }: Entry["changes"][number]) {
  return (
    <div>
      <Text size="xs" fw={550}>
        {isNew ? "New" : "Changed"} {subject}
      </Text>
      {fields.map(({ name, before, after }) => (
        <Text key={name} size="xs" pl="sm">
          <Text span inherit c="dimmed">
            {name}:
          </Text>{" "}
          {!isNew && `${before ?? "none"} → `}
          {after ?? "none"}
        </Text>
      ))}
    </div>
  );
}

function EntryRow({ entry }: { entry: Entry }) {
  const unlisted = entry.changeCount - entry.changes.length;
  return (
    <TitledRow
      title={entry.action}
      badges={!entry.userName && <Badge color="gray">On the server</Badge>}
      facts={[
        <Instant at={entry.at} />,
        entry.userName && `By ${entry.userName}`,
        entry.tokenName && `Token: ${entry.tokenName}`,
        entry.subjects.length > 0 && `On ${some(entry.subjects)}`,
      ]}
      note={
        entry.changeCount > 0 && (
          <Spoiler
            maxHeight={160}
            showLabel="Show all"
            hideLabel="Show less"
            styles={{ control: { fontSize: "var(--mantine-font-size-xs)" } }}
            mt={6}
          >
            <Stack gap={4}>
              {entry.changes.map((change, n) => (
                <Change key={n} {...change} />
              ))}
              {unlisted > 0 && <Text size="xs">And {counted(unlisted, "more change")}.</Text>}
            </Stack>
          </Spoiler>
        )
      }
    />
  );
}

export function AuditTrail() {
  const [search] = useParameter("q");
  const entries = usePages(TRAIL, { search }, (it) => it.auditTrail);
  return (
    <Section
      title="Audit trail"
      about="What admins did, who signed in, and each change of a user or token, latest first."
    >
      <SearchBox label="Search the audit trail" />
      <PagedRows
        of={entries}
        isFiltered={!!search}
        empty={<Empty icon={IconHistory} title="Nothing recent" />}
      >
        {(entry, n) => <EntryRow key={n} entry={entry} />}
      </PagedRows>
    </Section>
  );
}
