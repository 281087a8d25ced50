import { Anchor, Button, Text } from "@mantine/core";
import { useEffect, useState } from "react";
import { useNavigate } from "react-router";
import { post, refusalIn } from "../api/requests";
import { Loading, Refusals } from "../common/states";
import { Entrance } from "./Entrance";
import { PasswordForm } from "./PasswordForm";
import { SignedIn } from "./SignedIn";
import { useViewer } from "./viewer";

let acceptance: Promise<string | null> | undefined;

/** Why it failed, or null. The link works once, however often the page is mounted. */
async function accept() {
  const invitation = location.hash.slice(1);
  if (!invitation) return null;
  const reply = await post("/auth/sign-in", JSON.stringify({ invitation }));
  if (!reply.ok) return refusalIn(reply);
  history.replaceState(null, "", location.pathname);
  return null;
}

function ChoosePassword() {
  const navigate = useNavigate();
  const goOn = () => void navigate("/", { replace: true });
  return (
    <Entrance title="Welcome to Tocsin">
      <Text size="sm">
        You are signed in as <b>{useViewer().name}</b>. Choose a password for next time.
      </Text>
      <PasswordForm onDone={goOn} />
      <Anchor component="button" size="sm" onClick={goOn}>
        Not now
      </Anchor>
    </Entrance>
  );
}

export function WelcomePage() {
  const [problem, setProblem] = useState<string | null>();
  useEffect(() => void (acceptance ??= accept()).then(setProblem), []);
  if (problem === undefined) return <Loading />;
  if (problem === null) {
    return (
      <SignedIn>
        <ChoosePassword />
      </SignedIn>
    );
  }
  return (
    <Entrance title="Welcome to Tocsin">
      <Refusals refusals={[{ message: problem }]} />
      <Button component="a" href="/" variant="default">
        Go to the console
      </Button>
    </Entrance>
  );
}
