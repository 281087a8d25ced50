import { ActionIcon, Button, Code, Group, Stack, Text } from "@mantine/core";
import { useTimeout } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import { IconCheck, IconCopy } from "@tabler/icons-react";
import { useRef, useState } from "react";

/** `label` names the text, as in "Copy the token". */
export function Copyable({ text, label }: { text: string; label: string }) {
  const shown = useRef<HTMLElement>(null);
  const [isCopied, setIsCopied] = useState(false);
  const reset = useTimeout(() => setIsCopied(false), 2_000);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setIsCopied(true);
    } catch {
      // A page on plain HTTP has no clipboard API.
      getSelection()?.selectAllChildren(shown.current as HTMLElement);
      setIsCopied(document.execCommand("copy"));
    }
    reset.start();
  }

  return (
    <div style={{ position: "relative" }}>
      <Code
        block
        ref={shown}
        p="sm"
        pr={48}
        style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}
      >
        {text}
      </Code>
      <ActionIcon
        variant="default"
        pos="absolute"
        top={7}
        right={7}
        aria-label={isCopied ? "Copied" : `Copy ${label}`}
        onClick={copy}
        data-autofocus
      >
        {isCopied ? <IconCheck size={16} aria-hidden /> : <IconCopy size={16} aria-hidden />}
      </ActionIcon>
    </div>
  );
}

interface Secret {
  title: string;
  about: string;
  label: string;
  text: string;
}

/** Neither a stray click nor Escape closes it, since what it shows cannot be had again. */
export function showOnce({ title, about, ...secret }: Secret) {
  modals.open({
    modalId: "secret",
    title,
    size: "lg",
    closeOnClickOutside: false,
    closeOnEscape: false,
    children: (
      <Stack gap="sm">
        <Text size="sm">
          {about} <b>Copy it now: it is not shown again.</b>
        </Text>
        <Copyable {...secret} />
        <Group justify="flex-end">
          <Button onClick={() => modals.close("secret")}>Done</Button>
        </Group>
      </Stack>
    ),
  });
}
