import { Button, Group, Stack } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useState, type ChangeEvent, type ReactNode, type SubmitEvent } from "react";
import type { Refusal } from "../../api/requests";
import { Refusals } from "../../common/states";

const DIALOG = "settings-form";

type KeyOf<Draft, Value> = { [K in keyof Draft]: Draft[K] extends Value ? K : never }[keyof Draft];

interface Action {
  isRunning: boolean;
  refusals: Refusal[];
}

/** Name the draft's keys as the API names its fields, and each refusal is shown at its input. */
export function useDraft<Draft extends object>(initial: Draft, action: Action) {
  const [draft, setDraft] = useState(initial);
  const set = (change: Partial<Draft>) => setDraft((before) => ({ ...before, ...change }));
  const put = (key: keyof Draft, value: unknown) => set({ [key]: value } as Partial<Draft>);
  const errorOf = (key: keyof Draft) =>
    action.refusals.find((it) => it.field?.includes(String(key)))?.message;
  return {
    draft,
    set,
    isRunning: action.isRunning,
    refusals: action.refusals.filter((it) => !it.field?.some((part) => part in draft)),
    text: (key: KeyOf<Draft, string>) => ({
      value: draft[key] as string,
      error: errorOf(key),
      onChange: (event: ChangeEvent<{ value: string }>) => put(key, event.target.value),
    }),
    flag: (key: KeyOf<Draft, boolean>) => ({
      checked: draft[key] as boolean,
      onChange: (event: ChangeEvent<HTMLInputElement>) => put(key, event.target.checked),
    }),
    /** For an input that reports its value, not an event. */
    value: <Key extends keyof Draft>(key: Key) => ({
      value: draft[key],
      error: errorOf(key),
      onChange: (value: unknown) => put(key, value),
    }),
  };
}

/** What a NumberInput holds: text while it is empty or half typed. */
export type Typed = number | string;

export function openDialog(title: string, children: ReactNode, size = "md") {
  modals.open({ modalId: DIALOG, title, children, size, closeOnClickOutside: false });
}

export function closeDialog() {
  modals.close(DIALOG);
}

interface Props {
  of: Action;
  /** On the button. */
  verb: string;
  onSubmit: () => unknown;
  /** Outside a dialog, there is nothing to cancel. */
  isInline?: boolean;
  children: ReactNode;
}

export function Form({ of, verb, onSubmit, isInline, children }: Props) {
  function submit(event: SubmitEvent) {
    event.preventDefault();
    onSubmit();
  }

  return (
    <form onSubmit={submit} autoComplete="off">
      <Stack gap="sm" style={{ overflowWrap: "anywhere" }}>
        {children}
        <Refusals refusals={of.refusals} />
        <Group justify={isInline ? "flex-start" : "flex-end"} gap="xs" mt={4}>
          {!isInline && (
            <Button variant="default" onClick={closeDialog}>
              Cancel
            </Button>
          )}
          <Button type="submit" loading={of.isRunning}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
