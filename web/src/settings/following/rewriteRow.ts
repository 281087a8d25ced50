import { ask, type Refusal } from "../../api/requests";
import { mutate } from "../../api/useAction";
import { graphql } from "../../generated";
import type {
  RecipientInput,
  RecipientTargetInput,
  SettingsRecipientFragment,
  SettingsRecipientRowFragment,
} from "../../generated/graphql";

graphql(`
  fragment SettingsRecipientRow on Recipient {
    email
    scopes
    minimumDrop
    user {
      id
    }
    channel {
      id
    }
  }
`);

const CONFIG = graphql(`
  query SettingsRecipientConfig($id: ID!) {
    node(id: $id) {
      ... on Entity {
        recipientConfig {
          version
          recipients {
            ...SettingsRecipientRow
          }
        }
      }
    }
  }
`);

const SET = graphql(`
  mutation SettingsRecipientsSet($id: ID!, $input: RecipientsSetInput!) {
    recipientsSet(entityId: $id, input: $input) {
      userErrors {
        message
      }
    }
  }
`);

function targetOf({ user, channel, email }: SettingsRecipientRowFragment): RecipientTargetInput {
  if (user) return { userId: user.id };
  return channel ? { channelId: channel.id } : { email: email ?? "" };
}

export function keyOf(row: SettingsRecipientRowFragment): string {
  return JSON.stringify(targetOf(row));
}

/** The API sets an entity's whole list, so the other rows are read afresh and sent back as they are. */
export async function rewriteRow(
  row: SettingsRecipientFragment,
  to: Omit<RecipientInput, "target">,
): Promise<Refusal[]> {
  const { id } = row.entity;
  try {
    const { node } = await ask(CONFIG, { id });
    if (!node || !("recipientConfig" in node)) return [{ message: "This entity is gone." }];
    const { version, recipients } = node.recipientConfig;
    const rows = recipients.map((each) => ({
      target: targetOf(each),
      ...(keyOf(each) === keyOf(row) ? to : { scopes: each.scopes, minimumDrop: each.minimumDrop }),
    }));
    return (await mutate(SET, { id, input: { expectedVersion: version, recipients: rows } }))
      .refusals;
  } catch (error) {
    return [{ message: (error as Error).message }];
  }
}
