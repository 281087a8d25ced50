import { Text, ThemeIcon } from "@mantine/core";
import {
  IconAlertTriangle,
  IconArrowsSplit,
  IconBellRinging,
  IconCheck,
  IconPencil,
  IconUser,
  IconWaveSine,
  type Icon,
} from "@tabler/icons-react";
import { mutate } from "../api/useAction";
import { usePages } from "../api/useData";
import { Aside, joined } from "../common/layout";
import { PageLink } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await, LoadMore } from "../common/states";
import { Ago, Instant } from "../common/Time";
import { graphql } from "../generated";
import type { TimelineEntryFragment, TimelineKind } from "../generated/graphql";
import { Comment } from "./Comment";
import { CommentBox } from "./CommentBox";

graphql(`
  fragment TimelineEntry on TimelineEntry {
    commentId
    kind
    at
    summary
    actor {
      name
      ... on User {
        id
      }
    }
    alert {
      id
    }
    users {
      name
    }
  }
`);

const TIMELINE = graphql(`
  query IncidentTimeline($id: ID!, $after: String) {
    node(id: $id) {
      __typename
      ... on Incident {
        timeline(first: 15, after: $after) {
          nodes {
            ...TimelineEntry
          }
          pageInfo {
            hasNextPage
            endCursor
          }
        }
      }
    }
  }
`);

const COMMENT = graphql(`
  mutation TimelineComment($id: ID!, $text: String!) {
    incidentComment(id: $id, text: $text) {
      userErrors {
        message
      }
    }
  }
`);

const LOOKS: Partial<Record<TimelineKind, [Icon, string]>> = {
  ALERT_OPENED: [IconAlertTriangle, "orange"],
  WORSENED: [IconAlertTriangle, "red"],
  ALERT_CLOSED: [IconCheck, "green"],
  ACKNOWLEDGED: [IconUser, "indigo"],
  UNACKNOWLEDGED: [IconUser, "gray"],
  ASSIGNED: [IconUser, "indigo"],
  ESCALATED: [IconBellRinging, "red"],
  REMINDED: [IconBellRinging, "gray"],
  FLAPPING: [IconWaveSine, "orange"],
  SETTLED: [IconWaveSine, "gray"],
  COMMENT_EDITED: [IconPencil, "gray"],
};

function Entry({ entry: { kind, at, summary, actor, alert } }: { entry: TimelineEntryFragment }) {
  const [Shown, color] = LOOKS[kind] ?? [IconArrowsSplit, "gray"];
  const mark = (
    <ThemeIcon variant="light" color={color} size={24} radius="xl">
      <Shown size={14} aria-hidden />
    </ThemeIcon>
  );
  return (
    <Row before={mark} after={<Ago at={at} />}>
      <Text size="sm" lineClamp={3}>
        {summary}
      </Text>
      <Aside>
        {joined([
          actor?.name,
          <Instant at={at} />,
          alert && <PageLink to={`/alerts/${alert.id}`}>Alert</PageLink>,
        ])}
      </Aside>
    </Row>
  );
}

export function Timeline({ incidentId: id, title }: { incidentId: string; title: string }) {
  const pages = usePages(TIMELINE, { id }, (it) => nodeOf(it, "Incident")?.timeline);
  return (
    <Section title={title}>
      <CommentBox
        label="New comment"
        verb="Comment"
        send={(text) => mutate(COMMENT, { id, text })}
      />
      <Await of={pages}>
        {(entries) => (
          <Rows>
            {entries.map((entry, n) =>
              entry.commentId ? (
                <Comment key={`comment ${entry.commentId}`} id={entry.commentId} entry={entry} />
              ) : (
                <Entry key={n} entry={entry} />
              ),
            )}
          </Rows>
        )}
      </Await>
      <LoadMore of={pages} />
    </Section>
  );
}
