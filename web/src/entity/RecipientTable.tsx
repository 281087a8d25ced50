import { ActionIcon, Button, NumberInput, Stack, Switch, Table, Text } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { useRef, useState, type KeyboardEvent } from "react";
import { numberIn } from "../common/useDraft";
import type { RecipientScope } from "../generated/graphql";
import { SCOPES, type RecipientRow } from "./recipientRows";

interface DropProps {
  row: RecipientRow;
  onChange: (minimumDrop: number | null) => void;
}

function MinimumDrop({ row: { name, minimumDrop }, onChange }: DropProps) {
  const [typed, setTyped] = useState<number | string | null>(null);
  const wasLeftByKey = useRef(false);
  const label = `Minimum drop for ${name}`;

  function commit() {
    onChange(Math.min(numberIn(typed ?? "") ?? 0, 100) || null);
    setTyped(null);
  }

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    event.preventDefault();
    wasLeftByKey.current = true;
    if (event.key === "Enter") commit();
    else setTyped(null);
  }

  if (typed === null) {
    const words = minimumDrop ? `≥ ${minimumDrop}%` : "any drop";
    return (
      <Button
        variant="light"
        size="compact-xs"
        radius="xl"
        px={6}
        aria-label={`${label}: ${words}`}
        autoFocus={wasLeftByKey.current}
        onClick={() => {
          wasLeftByKey.current = false;
          setTyped(minimumDrop ?? "");
        }}
      >
        {words}
      </Button>
    );
  }
  return (
    <NumberInput
      aria-label={label}
      size="xs"
      w={56}
      placeholder="%"
      autoFocus
      hideControls
      allowNegative={false}
      decimalScale={2}
      value={typed}
      onChange={setTyped}
      onKeyDown={onKeyDown}
      onBlur={() => wasLeftByKey.current || commit()}
      // Escape then leaves the dialog open.
      data-mantine-stop-propagation
    />
  );
}

interface Props {
  rows: RecipientRow[];
  scopes: RecipientScope[];
  /** By the row's key. */
  errors: Map<string, string>;
  onChange: (key: string, row: RecipientRow | null) => void;
}

export function RecipientTable({ rows, scopes, errors, onChange }: Props) {
  function toggle(row: RecipientRow, scope: RecipientScope, isOn: boolean) {
    onChange(row.key, {
      ...row,
      scopes: scopes.filter((it) => (it === scope ? isOn : row.scopes.includes(it))),
      minimumDrop: scope === "QUALITY" ? null : row.minimumDrop,
    });
  }

  return (
    <Table layout="fixed" horizontalSpacing={0} verticalSpacing="xs">
      <Table.Thead fz="xs">
        <Table.Tr>
          <Table.Th>Recipient</Table.Th>
          {scopes.map((scope) => (
            <Table.Th key={scope} w={{ base: 60, sm: 88 }} ta="center">
              {SCOPES[scope]}
            </Table.Th>
          ))}
          <Table.Td w={28} />
        </Table.Tr>
      </Table.Thead>
      <Table.Tbody>
        {rows.map((row) => (
          <Table.Tr key={row.key} style={{ verticalAlign: "top" }}>
            <Table.Td>
              <Text size="sm" fw={550} lineClamp={3}>
                {row.name}
              </Text>
              <Text size="xs" c="dimmed">
                {row.beneath}
              </Text>
              {errors.has(row.key) && (
                <Text size="xs" c="var(--mantine-color-error)" role="alert">
                  {errors.get(row.key)}
                </Text>
              )}
            </Table.Td>
            {scopes.map((scope) => (
              <Table.Td key={scope}>
                <Stack gap={6} align="center" mt={2}>
                  <Switch
                    aria-label={`${SCOPES[scope]} for ${row.name}`}
                    disabled={row.isPager && scope !== "FAILURE"}
                    checked={row.scopes.includes(scope)}
                    onChange={(event) => toggle(row, scope, event.target.checked)}
                  />
                  {scope === "QUALITY" && row.scopes.includes(scope) && (
                    <MinimumDrop
                      row={row}
                      onChange={(minimumDrop) => onChange(row.key, { ...row, minimumDrop })}
                    />
                  )}
                </Stack>
              </Table.Td>
            ))}
            <Table.Td>
              <ActionIcon
                variant="subtle"
                color="gray"
                size={24}
                aria-label={`Remove ${row.name}`}
                onClick={() => onChange(row.key, null)}
              >
                <IconX size={16} />
              </ActionIcon>
            </Table.Td>
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
