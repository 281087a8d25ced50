import { Button, PasswordInput, Stack } from "@mantine/core";
import type { SubmitEvent } from "react";
import { useAction } from "../api/useAction";
import { Refusals } from "../common/states";
import { graphql } from "../generated";
import { useViewer } from "./viewer";

const SET = graphql(`
  mutation PasswordSet($new: String!, $current: String) {
    passwordSet(new: $new, current: $current) {
      userErrors {
        message
      }
    }
  }
`);

export function PasswordForm({ onDone }: { onDone: () => void }) {
  const viewer = useViewer();
  const set = useAction(SET, { isInForm: true });

  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    const given = new FormData(event.currentTarget);
    const current = given.get("current") as string | null;
    if (await set.run({ new: given.get("new") as string, current })) onDone();
  }

  return (
    <form onSubmit={submit}>
      <Stack>
        {/* For password managers. */}
        <input hidden readOnly autoComplete="username" value={viewer.name} />
        {viewer.hasPassword && (
          <PasswordInput
            name="current"
            label="Current password"
            autoComplete="current-password"
            required
            withAsterisk={false}
            data-autofocus
          />
        )}
        <PasswordInput
          name="new"
          label="New password"
          description="At least 12 characters"
          autoComplete="new-password"
          required
          withAsterisk={false}
          data-autofocus
        />
        <Refusals refusals={set.refusals} />
        <Button type="submit" loading={set.isRunning}>
          Save password
        </Button>
      </Stack>
    </form>
  );
}
