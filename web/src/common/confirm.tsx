import { Button, Group, Stack, Text, Textarea } from "@mantine/core";
import { modals } from "@mantine/modals";
import { useState, type SubmitEvent } from "react";

interface Question {
  title: string;
  text: string;
  /** On the button. */
  verb: string;
  takesNote?: boolean;
  isDangerous?: boolean;
  act: (note: string | null) => Promise<unknown>;
}

function Confirmation({ text, verb, takesNote, isDangerous, act }: Question) {
  const [note, setNote] = useState("");
  const [isRunning, setIsRunning] = useState(false);

  async function submit(event: SubmitEvent) {
    event.preventDefault();
    setIsRunning(true);
    await act(note.trim() || null);
    modals.close("confirm");
  }

  return (
    <form onSubmit={submit}>
      <Stack>
        <Text size="sm" lineClamp={6}>
          {text}
        </Text>
        {takesNote && (
          <Textarea
            label="Note"
            placeholder="Optional"
            value={note}
            onChange={(e) => setNote(e.target.value)}
          />
        )}
        <Group justify="flex-end" gap="xs">
          <Button variant="default" onClick={() => modals.close("confirm")}>
            Cancel
          </Button>
          <Button
            type="submit"
            color={isDangerous ? "red" : undefined}
            loading={isRunning}
            data-autofocus
          >
            {verb}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

export function confirm(question: Question) {
  modals.open({
    modalId: "confirm",
    title: question.title,
    children: <Confirmation {...question} />,
  });
}
