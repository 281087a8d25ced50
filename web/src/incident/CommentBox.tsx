import { Button, Combobox, Group, Stack, Textarea, useCombobox } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useLayoutEffect, useRef, useState, type KeyboardEvent } from "react";
import type { Refusal } from "../api/requests";
import type { Outcome } from "../api/useAction";
import { useCanListPeople, usePeople } from "../common/people";
import { Refusals } from "../common/states";

const MAX_LENGTH = 10_000;
const MENTION = /(?<![\w@])@([^\s@]*)$/;

interface Props {
  label: string;
  verb: string;
  initial?: string;
  send: (text: string) => Promise<Outcome<unknown>>;
  onClose?: () => void;
}

export function CommentBox({ label, verb, initial = "", send, onClose }: Props) {
  const [text, setText] = useState(initial);
  const [mention, setMention] = useState<{ typed: string; end: number } | null>(null);
  const [active, setActive] = useState(0);
  const [isSending, setIsSending] = useState(false);
  const [refusals, setRefusals] = useState<Refusal[]>([]);
  const [search] = useDebouncedValue(mention?.typed ?? null, 100);
  const found = usePeople(useCanListPeople() ? search : null);
  const people = found
    .filter((it) => mention && it.name.toLowerCase().includes(mention.typed.toLowerCase()))
    .slice(0, 6);
  const combobox = useCombobox({ opened: people.length > 0 });
  const box = useRef<HTMLTextAreaElement>(null);
  const caret = useRef<number | null>(null);

  useLayoutEffect(() => {
    if (caret.current !== null) box.current?.setSelectionRange(caret.current, caret.current);
    caret.current = null;
  });

  function noteTyping({ value, selectionStart: end }: HTMLTextAreaElement) {
    const typed = MENTION.exec(value.slice(0, end))?.[1];
    setText(value);
    setMention(typed === undefined ? null : { typed, end });
    setActive(0);
  }

  function complete(name: string) {
    if (!mention) return;
    const before = `${text.slice(0, mention.end - mention.typed.length)}${name} `;
    caret.current = before.length;
    setText(before + text.slice(mention.end));
    setMention(null);
  }

  async function submit() {
    if (isSending || !text.trim()) return;
    setIsSending(true);
    const outcome = await send(text.trim());
    setIsSending(false);
    setRefusals(outcome.refusals);
    if (outcome.refusals.length) return;
    setText("");
    onClose?.();
  }

  function onKeyDown(event: KeyboardEvent) {
    const { key } = event;
    const person = people[active];
    const step = { ArrowDown: 1, ArrowUp: people.length - 1 }[key];
    if (key === "Enter" && (event.ctrlKey || event.metaKey)) void submit();
    else if (!person) return;
    else if (key === "Enter" || key === "Tab") complete(person.name);
    else if (key === "Escape") setMention(null);
    else if (step !== undefined) setActive((active + step) % people.length);
    else return;
    event.preventDefault();
  }

  return (
    <Stack gap={6}>
      <Combobox store={combobox} onOptionSubmit={complete} width={260} position="bottom-start">
        <Combobox.DropdownTarget>
          <Textarea
            ref={box}
            aria-label={label}
            placeholder="Write a comment. Type @ to mail someone."
            autosize
            minRows={2}
            maxRows={12}
            maxLength={MAX_LENGTH}
            autoFocus={!!onClose}
            value={text}
            onChange={(event) => noteTyping(event.target)}
            onKeyDown={onKeyDown}
            onBlur={() => setMention(null)}
          />
        </Combobox.DropdownTarget>
        <Combobox.Dropdown hidden={!people.length}>
          <Combobox.Options aria-label="People to mention">
            {people.map(({ id, name }, n) => (
              <Combobox.Option key={id} value={name} selected={n === active}>
                {name}
              </Combobox.Option>
            ))}
          </Combobox.Options>
        </Combobox.Dropdown>
      </Combobox>
      <Refusals refusals={refusals} />
      {(text || onClose) && (
        <Group justify="flex-end" gap="xs">
          {onClose && (
            <Button variant="default" size="xs" onClick={onClose}>
              Cancel
            </Button>
          )}
          <Button size="xs" loading={isSending} disabled={!text.trim()} onClick={submit}>
            {verb}
          </Button>
        </Group>
      )}
    </Stack>
  );
}
