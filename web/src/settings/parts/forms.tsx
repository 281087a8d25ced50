import { Button, Group, Stack } from "@mantine/core";
import { modals } from "@mantine/modals";
import {
  Fragment,
  useEffect,
  useRef,
  useState,
  type ChangeEvent,
  type ReactNode,
  type SubmitEvent,
} from "react";
import type { Refusal } from "../../api/requests";
import { Refusals } from "../../common/states";

const DIALOG = "settings-form";

let dialogCount = 0;

type KeyOf<Draft, Value> = { [K in keyof Draft]: Draft[K] extends Value ? K : never }[keyof Draft];

interface Action {
  isRunning: boolean;
  refusals: Refusal[];
}

/** Name the draft's keys as the API names its fields, and each refusal is shown at its input. */
export function useDraft<Draft extends object>(initial: Draft, action: Action) {
  const [edits, setEdits] = useState<Partial<Draft>>({});
  const draft: Draft = { ...initial, ...edits };
  const set = (change: Partial<Draft>) => setEdits((before) => ({ ...before, ...change }));
  const put = (key: keyof Draft, value: unknown) => set({ [key]: value } as Partial<Draft>);
  const errorOf = (key: keyof Draft) =>
    action.refusals.find((it) => it.field?.includes(String(key)))?.message;
  return {
    draft,
    /** Only what was touched. Saving no more lets another admin's change of the rest stand. */
    edits,
    set,
    isRunning: action.isRunning,
    refusals: action.refusals,
    unplaced: action.refusals.filter((it) => !it.field?.some((part) => part in draft)),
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

export function openDialog(title: string, form: ReactNode, size = "md") {
  // Without a key, a form that opens while the last one fades out would inherit its draft.
  const children = <Fragment key={++dialogCount}>{form}</Fragment>;
  modals.open({ modalId: DIALOG, title, children, size, closeOnClickOutside: false });
}

export function closeDialog() {
  modals.close(DIALOG);
}

interface Props {
  of: Action & { unplaced: Refusal[] };
  /** On the button. */
  verb: string;
  onSubmit: () => unknown;
  /** Outside a dialog, there is nothing to cancel. */
  isInline?: boolean;
  isSaved?: boolean;
  children: ReactNode;
}

export function Form({ of, verb, onSubmit, isInline, isSaved, children }: Props) {
  const element = useRef<HTMLFormElement>(null);
  useEffect(() => {
    if (!of.refusals.length) return;
    const fault = element.current?.querySelector<HTMLElement>("[aria-invalid=true], [role=alert]");
    fault?.scrollIntoView({ block: "center" });
    fault?.focus();
  }, [of.refusals]);

  function submit(event: SubmitEvent) {
    event.preventDefault();
    onSubmit();
  }

  return (
    <form ref={element} onSubmit={submit} autoComplete="off">
      <Stack gap="sm" style={{ overflowWrap: "anywhere" }}>
        {children}
        <Refusals refusals={of.unplaced} />
        <Group justify={isInline ? "flex-start" : "flex-end"} gap="xs" mt={4}>
          {!isInline && (
            <Button variant="default" onClick={closeDialog}>
              Cancel
            </Button>
          )}
          <Button type="submit" loading={of.isRunning} disabled={isSaved}>
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}
