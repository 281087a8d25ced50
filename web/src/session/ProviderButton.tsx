import { Button, Divider } from "@mantine/core";
import { useEffect, useState } from "react";
import { Refusals } from "../common/states";

interface Provider {
  name: string;
  url: string;
}

/** By the word that api/single_sign_on.py puts in the address. */
const PROBLEMS = new Map([
  ["denied", "The identity provider did not sign you in."],
  ["no-role", "None of your groups has a role in Tocsin. Ask an admin."],
  ["deactivated", "Your user has been deactivated. Ask an admin."],
  ["expired", "That took too long, or began in another browser. Try again."],
  ["unavailable", "Tocsin could not use the identity provider. Its log says why."],
  ["invalid", "Tocsin refused the identity provider's answer. Its log says why."],
]);

async function askForProvider(): Promise<Provider | null> {
  const reply = await fetch("/auth/oidc");
  return ((await reply.json()) as { provider: Provider | null }).provider;
}

/** Nothing, where no identity provider is set up. */
export function ProviderButton() {
  const [provider, setProvider] = useState<Provider | null>(null);
  useEffect(() => void askForProvider().then(setProvider, () => setProvider(null)), []);
  if (!provider) return null;
  const problem = PROBLEMS.get(location.hash.replace("#sign-in-problem=", ""));
  const next = new URLSearchParams({ next: location.pathname + location.search });
  return (
    <>
      <Refusals refusals={problem ? [{ message: problem }] : []} />
      <Button component="a" href={`${provider.url}?${next}`}>
        Sign in with {provider.name}
      </Button>
      <Divider label="or" />
    </>
  );
}
