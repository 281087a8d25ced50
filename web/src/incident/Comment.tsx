import { Anchor, Avatar, Text } from "@mantine/core";
import { useState } from "react";
import { mutate } from "../api/useAction";
import { Row } from "../common/Rows";
import { Ago } from "../common/Time";
import { graphql } from "../generated";
import type { TimelineEntryFragment } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { CommentBox } from "./CommentBox";

const EDIT = graphql(`
  mutation TimelineCommentEdit($id: ID!, $text: String!) {
    incidentCommentUpdate(id: $id, text: $text) {
      userErrors {
        message
      }
    }
  }
`);

/** Marks only those whom the server took to be mentioned. */
function withMentions(text: string, names: string[]) {
  if (!names.length) return text;
  const patterns = names
    .toSorted((a, b) => b.length - a.length)
    .map((name) => name.replace(/[.*+?^${}()|[\]\\]/g, "\\$&"));
  return text
    .split(new RegExp(`(?<![\\w@])(@(?:${patterns.join("|")}))(?!\\w)`, "i"))
    .map((part, n) =>
      n % 2 ? (
        <Text key={n} component="strong" inherit fw={600} c="var(--mantine-color-anchor)">
          {part}
        </Text>
      ) : (
        part
      ),
    );
}

export function Comment({ id, entry }: { id: string; entry: TimelineEntryFragment }) {
  const { actor, summary, users } = entry;
  const viewer = useViewer();
  const [isEditing, setIsEditing] = useState(false);
  const isOwn = actor && "id" in actor && actor.id === viewer.id;
  const after = (
    <>
      {isOwn && !isEditing && (
        <Anchor component="button" inherit onClick={() => setIsEditing(true)}>
          Edit
        </Anchor>
      )}
      <Ago at={entry.at} />
    </>
  );
  return (
    <Row before={<Avatar name={actor?.name} color="indigo" size={24} aria-hidden />} after={after}>
      <Text size="sm" fw={600}>
        {actor?.name}
      </Text>
      {isEditing ? (
        <CommentBox
          label="Your comment"
          verb="Save"
          initial={summary}
          send={(text) => mutate(EDIT, { id, text })}
          onClose={() => setIsEditing(false)}
        />
      ) : (
        <Text size="sm" style={{ whiteSpace: "pre-wrap" }}>
          {withMentions(
            summary,
            users.map((it) => it.name),
          )}
        </Text>
      )}
    </Row>
  );
}
