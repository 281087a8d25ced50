import { Anchor, Button, PasswordInput, Stack, Text, TextInput } from "@mantine/core";
import { useState, type SubmitEvent } from "react";
import { post, refusalIn } from "../api/requests";
import { Refusals } from "../common/states";
import { Entrance } from "./Entrance";
import { ProviderButton } from "./ProviderButton";

/** It stands in for any page, which is then loaded afresh. */
export function SignInPage() {
  const [usesToken, setUsesToken] = useState(false);
  const [problem, setProblem] = useState<string>();
  const [isRunning, setIsRunning] = useState(false);

  async function submit(event: SubmitEvent<HTMLFormElement>) {
    event.preventDefault();
    setIsRunning(true);
    const given = Object.fromEntries(new FormData(event.currentTarget));
    const reply = await post("/auth/sign-in", JSON.stringify(given));
    if (reply.ok) return location.reload();
    setProblem(await refusalIn(reply));
    setIsRunning(false);
  }

  function toggle() {
    setUsesToken(!usesToken);
    setProblem(undefined);
  }

  return (
    <Entrance title="Sign in to Tocsin">
      <ProviderButton />
      <form onSubmit={submit}>
        <Stack>
          {usesToken ? (
            <PasswordInput
              name="token"
              label="Token"
              autoComplete="off"
              required
              autoFocus
              withAsterisk={false}
            />
          ) : (
            <>
              <TextInput
                name="name"
                label="Name or email"
                autoComplete="username"
                autoCapitalize="none"
                required
                autoFocus
                withAsterisk={false}
              />
              <PasswordInput
                name="password"
                label="Password"
                autoComplete="current-password"
                required
                withAsterisk={false}
              />
            </>
          )}
          <Refusals refusals={problem ? [{ message: problem }] : []} />
          <Button type="submit" loading={isRunning}>
            Sign in
          </Button>
        </Stack>
      </form>
      <Text size="sm" c="dimmed">
        No password? An admin can send you an invitation link.
      </Text>
      <Anchor component="button" size="sm" ta="left" onClick={toggle}>
        {usesToken ? "Use a password" : "Use a token"}
      </Anchor>
    </Entrance>
  );
}
