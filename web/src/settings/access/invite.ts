import { announceRefusals, mutate } from "../../api/useAction";
import { graphql } from "../../generated";
import { showOnce } from "../parts/Copyable";

const INVITE = graphql(`
  mutation SettingsUserInvite($id: ID!) {
    userInvite(id: $id) {
      url
      userErrors {
        message
      }
    }
  }
`);

export async function invite(user: { id: string; name: string; hasPassword?: boolean | null }) {
  const { payload, refusals } = await mutate(INVITE, { id: user.id });
  announceRefusals(refusals);
  if (!payload?.url) return;
  const ending = user.hasPassword ? " Using it ends their present password and sessions." : "";
  showOnce({
    title: user.hasPassword ? "Password reset link" : "Invitation link",
    about: `Send this to ${user.name}. It signs them in once, within 7 days, to choose a password.${ending}`,
    label: "the link",
    text: payload.url,
  });
}
