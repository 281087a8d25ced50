import { Alert, Button, Group, Stack } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconUsers } from "@tabler/icons-react";
import { useState, type ReactNode } from "react";
import type { Refusal } from "../api/requests";
import { announce } from "../api/useAction";
import { Refusals } from "../common/states";

/** The form is outside the page's tree, so it asks for its own data to stay up to date. */
export function openForm(title: string, form: ReactNode, size = "md") {
  modals.open({ modalId: "form", title, size, children: form, closeOnClickOutside: false });
}

export function finishForm(message: string) {
  modals.close("form");
  announce(message);
}

export interface Seen {
  isStale: boolean;
  accept: () => void;
}

/** Whether what a form edits has changed since the person last took note of it. */
export function useSeen(version: number | string): Seen {
  const [seen, setSeen] = useState(version);
  return { isStale: seen !== version, accept: () => setSeen(version) };
}

/** Only what the person touched is theirs: the rest follows what is saved. */
export function useDraft<Values extends object>(saved: Values) {
  const [edits, setEdits] = useState<Partial<Values>>({});
  const set = (change: Partial<Values>) => setEdits((before) => ({ ...before, ...change }));
  return { values: { ...saved, ...edits }, edits, set };
}

interface Props {
  verb: string;
  submit: () => Promise<void>;
  refusals: Refusal[];
  isIncomplete?: boolean;
  /** `now` says what someone else has saved meanwhile. */
  conflict?: Seen & { now: ReactNode };
  children: ReactNode;
}

export function Form({ verb, submit, refusals, isIncomplete, conflict, children }: Props) {
  const [isRunning, setIsRunning] = useState(false);
  return (
    <form
      onSubmit={(event) => {
        event.preventDefault();
        setIsRunning(true);
        void submit().finally(() => setIsRunning(false));
      }}
    >
      <Stack gap="sm">
        {children}
        {conflict?.isStale && !isRunning && (
          <Alert color="yellow" icon={<IconUsers />} title="This changed while you were editing">
            <Stack gap="xs" align="flex-start">
              {conflict.now}
              <Button variant="default" size="xs" onClick={conflict.accept}>
                Continue with my changes
              </Button>
            </Stack>
          </Alert>
        )}
        <Refusals refusals={refusals.filter((each) => each.code !== "STALE_VERSION")} />
        <Group justify="flex-end" gap="xs" mt={4}>
          <Button variant="default" onClick={() => modals.close("form")}>
            Cancel
          </Button>
          <Button type="submit" loading={isRunning} disabled={isIncomplete || conflict?.isStale}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

/** The value of a NumberInput, which is text while it is empty or unfinished. */
export function numberIn(value: number | string): number | null {
  const parsed = typeof value === "number" ? value : parseFloat(value);
  return Number.isNaN(parsed) ? null : parsed;
}
