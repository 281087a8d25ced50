import { Alert, Button, Group, Stack } from "@mantine/core";
import { modals } from "@mantine/modals";
import { IconUsers } from "@tabler/icons-react";
import { Fragment, useEffect, useRef, useState, type ReactNode, type SubmitEvent } from "react";
import type { Refusal } from "../api/requests";
import { announce } from "../api/useAction";
import { Refusals } from "./states";
import type { Seen } from "./useDraft";

let openedCount = 0;

/** The form is outside the page's tree, so it asks for its own data to stay up to date. */
export function openForm(title: string, form: ReactNode, size = "md") {
  // Without a key, a form that opens while the last one fades out would inherit its draft.
  const children = <Fragment key={++openedCount}>{form}</Fragment>;
  modals.open({ modalId: "form", title, children, size, closeOnClickOutside: false });
}

export function closeForm() {
  modals.close("form");
}

export function finishForm(message: string) {
  closeForm();
  announce(message);
}

interface Props {
  /** An action, or a draft, which shows all but the `unplaced` refusals at their inputs. */
  of: { refusals: Refusal[]; unplaced?: Refusal[] };
  /** On the button. */
  verb: string;
  onSubmit: () => Promise<unknown>;
  /** Outside a dialog, there is nothing to cancel. */
  isInline?: boolean;
  isDisabled?: boolean;
  /** `now` says what someone else has saved meanwhile. */
  conflict?: Seen & { now: ReactNode };
  children: ReactNode;
}

export function Form({ of, verb, onSubmit, isInline, isDisabled, conflict, children }: Props) {
  const [isRunning, setIsRunning] = useState(false);
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!of.refusals.length) return;
    const fault = element.current?.querySelector<HTMLElement>("[aria-invalid=true], [role=alert]");
    fault?.scrollIntoView({ block: "center" });
    fault?.focus();
  }, [of.refusals]);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    setIsRunning(true);
    void onSubmit().finally(() => setIsRunning(false));
  }

  const unplaced = of.unplaced ?? of.refusals;
  return (
    <form ref={element} onSubmit={submit} autoComplete="off">
      <Stack gap="sm" style={{ overflowWrap: "anywhere" }}>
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
        <Refusals refusals={unplaced.filter((it) => !conflict || it.code !== "STALE_VERSION")} />
        <Group justify={isInline ? "flex-start" : "flex-end"} gap="xs" mt={4}>
          {!isInline && (
            <Button variant="default" onClick={closeForm}>
              Cancel
            </Button>
          )}
          <Button type="submit" loading={isRunning} disabled={isDisabled || conflict?.isStale}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
