import { Alert, Button, Code, FileButton, Group, ScrollArea, Table, Text } from "@mantine/core";
import { IconUpload } from "@tabler/icons-react";
import { useRef, useState } from "react";
import { refresh } from "../../api/client";
import { post, refusalIn } from "../../api/requests";
import { Section } from "../../common/Page";
import { Refusals } from "../../common/states";
import { number } from "../../common/words";

const EXAMPLE = `Entity,Type,Recipient,Scopes,Minimum drop
//warehouse/host/a/orders,email,finance@example.com,FAILURE QUALITY,2.5
load_orders,channel,On call,FAILURE,`;

const EFFECTS = ["added", "changed", "removed", "unchanged"] as const;

type Counts = Record<(typeof EFFECTS)[number], number> & { isDryRun: boolean };

interface Refused {
  message: string;
  problems?: { row: number; message: string }[];
}

/** With its bytes as they were checked, so that a later edit of the file is not imported unseen. */
interface Upload {
  name: string;
  bytes: ArrayBuffer;
}

async function send({ bytes }: Upload, isDryRun: boolean): Promise<Counts | Refused> {
  const reply = await post(`/import/recipients?dryRun=${isDryRun}`, bytes);
  return reply
    .clone()
    .json()
    .catch(async () => ({ message: await refusalIn(reply) }));
}

function Problems({ name, message, problems }: Refused & { name: string }) {
  return (
    <>
      <Refusals refusals={[{ message: `${name}: ${message}` }]} />
      {problems?.length ? (
        <ScrollArea.Autosize
          mah={320}
          viewportProps={{ tabIndex: 0, role: "group", "aria-label": "Problems" }}
        >
          <Table stickyHeader>
            <Table.Thead>
              <Table.Tr>
                <Table.Th w={70}>Row</Table.Th>
                <Table.Th>Problem</Table.Th>
              </Table.Tr>
            </Table.Thead>
            <Table.Tbody>
              {problems.map((problem, n) => (
                <Table.Tr key={n}>
                  <Table.Td>{problem.row}</Table.Td>
                  <Table.Td style={{ overflowWrap: "anywhere" }}>{problem.message}</Table.Td>
                </Table.Tr>
              ))}
            </Table.Tbody>
          </Table>
        </ScrollArea.Autosize>
      ) : null}
    </>
  );
}

export function RecipientImport() {
  const [last, setLast] = useState<{ upload: Upload; outcome: Counts | Refused }>();
  const [isRunning, setIsRunning] = useState(false);
  const forgetFile = useRef<() => void>(null);

  async function run(upload: Upload, isDryRun: boolean) {
    setIsRunning(true);
    setLast({ upload, outcome: await send(upload, isDryRun) });
    setIsRunning(false);
    if (!isDryRun) refresh();
  }

  async function check(file: File | null) {
    if (!file) return;
    const upload = { name: file.name, bytes: await file.arrayBuffer() };
    // Or the same file, once mended, could not be chosen again.
    forgetFile.current?.();
    setLast(undefined);
    await run(upload, true);
  }

  function result({ upload, outcome }: NonNullable<typeof last>) {
    if ("message" in outcome) return <Problems name={upload.name} {...outcome} />;
    const counts = EFFECTS.map((effect) => `${number(outcome[effect])} ${effect}`).join(", ");
    if (!outcome.isDryRun) {
      return (
        <Alert color="green" py="xs">
          <Text inherit>
            Imported {upload.name}: {counts}.
          </Text>
        </Alert>
      );
    }
    return (
      <Alert py="xs">
        <Group justify="space-between" gap="xs">
          <Text inherit miw={0}>
            {upload.name} has no problems. Importing it gives: {counts}.
          </Text>
          <Group gap="xs">
            <Button
              size="xs"
              variant="default"
              disabled={isRunning}
              onClick={() => setLast(undefined)}
            >
              Cancel
            </Button>
            <Button size="xs" loading={isRunning} onClick={() => run(upload, false)}>
              Import
            </Button>
          </Group>
        </Group>
      </Alert>
    );
  }

  return (
    <Section
      title="Import recipients"
      about="From a CSV or Excel file, such as an export. It is checked first, and nothing is saved until you agree."
      actions={
        <FileButton accept=".csv,.tsv,.txt,.xlsx" resetRef={forgetFile} onChange={check}>
          {(props) => (
            <Button
              size="xs"
              loading={isRunning && !last}
              leftSection={<IconUpload size={14} aria-hidden />}
              {...props}
            >
              Choose a file
            </Button>
          )}
        </FileButton>
      }
    >
      {last ? (
        result(last)
      ) : (
        <>
          <Code block style={{ whiteSpace: "pre-wrap", overflowWrap: "anywhere" }}>
            {EXAMPLE}
          </Code>
          <Text size="xs" c="dimmed">
            The type is user, email or channel. The scopes are FAILURE, CHANGE and QUALITY; a row
            with none removes its recipient. Recipients that the file does not name stay as they
            are.
          </Text>
        </>
      )}
    </Section>
  );
}
