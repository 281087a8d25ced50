import { notifications } from "@mantine/notifications";
import { useState } from "react";
import type { AnyVariables } from "urql";
import { client, refresh } from "./client";
import { inWords, type Document, type Refusal } from "./requests";

type PayloadOf<Result> = NonNullable<Result[Exclude<keyof Result, "__typename">]>;

export interface Outcome<Payload> {
  payload?: Payload;
  refusals: Refusal[];
}

/** Runs a mutation of one field, which selects `userErrors`, and refreshes what is on screen. */
export async function mutate<Result, Variables extends AnyVariables>(
  document: Document<Result, Variables>,
  variables: NoInfer<Variables>,
): Promise<Outcome<PayloadOf<Result>>> {
  const { data, error } = await client.mutation<Result, Variables>(document.toString(), variables);
  if (error) return { refusals: [{ message: inWords(error) }] };
  const payload = Object.values(data ?? {})[0] as PayloadOf<Result> & { userErrors: Refusal[] };
  refresh();
  return { payload, refusals: payload.userErrors };
}

export function announce(message: string) {
  notifications.show({ message, color: "green" });
}

export function announceRefusals(refusals: Refusal[]) {
  for (const message of new Set(refusals.map((each) => each.message))) {
    notifications.show({ message, color: "red", autoClose: 8_000 });
  }
}

/**
 * For a button or a form. `run` gives the payload, or undefined if it was refused.
 * A form shows `refusals` itself. Elsewhere they are announced.
 */
export function useAction<Result, Variables extends AnyVariables>(
  document: Document<Result, Variables>,
  { isInForm = false } = {},
) {
  const [isRunning, setIsRunning] = useState(false);
  const [refusals, setRefusals] = useState<Refusal[]>([]);

  async function run(variables: Variables) {
    setIsRunning(true);
    const outcome = await mutate(document, variables);
    setIsRunning(false);
    setRefusals(outcome.refusals);
    if (!isInForm) announceRefusals(outcome.refusals);
    return outcome.refusals.length ? undefined : outcome.payload;
  }

  return { run, isRunning, refusals };
}
