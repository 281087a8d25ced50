import {
  Autocomplete,
  Checkbox,
  Group,
  NumberInput,
  Select,
  SimpleGrid,
  Text,
  TextInput,
} from "@mantine/core";
import { useState } from "react";
import { TIME_ZONE } from "../common/Time";
import { optionsOf } from "../common/words";
import type { Draft } from "./draft";
import { SCHEDULES } from "./wording";

const AT_ONCE = "at once";
const CUSTOM = "custom";
const TIME_ZONES = [...new Set(["UTC", ...Intl.supportedValuesOf("timeZone")])];

interface Props {
  draft: Draft;
  onChange: (changes: Partial<Draft>) => void;
}

export function Repetition({ draft, onChange }: Props) {
  const [isEmpty, setIsEmpty] = useState(false);
  return (
    <Group gap="8px 24px">
      <Checkbox
        label="Only when the status changes"
        checked={draft.isOnChangeOnly}
        onChange={(e) => onChange({ isOnChangeOnly: e.target.checked })}
      />
      <Group gap="xs" wrap="nowrap">
        <Text size="sm">From</Text>
        <NumberInput
          aria-label="Failures in a row"
          size="xs"
          w={64}
          min={1}
          max={1_000}
          allowDecimal={false}
          allowNegative={false}
          value={isEmpty ? "" : draft.failuresInARow}
          onBlur={() => setIsEmpty(false)}
          onChange={(count) => {
            setIsEmpty(count === "");
            onChange({ failuresInARow: Number(count) || 1 });
          }}
        />
        <Text size="sm">{draft.failuresInARow === 1 ? "failure" : "failures"} in a row</Text>
      </Group>
    </Group>
  );
}

export function Digest({ draft: { digest }, onChange }: Props) {
  const [wantsCustom, setWantsCustom] = useState(false);
  const isCustom = Boolean(digest && (wantsCustom || !Object.hasOwn(SCHEDULES, digest.cron)));

  function choose(choice: string | null) {
    setWantsCustom(choice === CUSTOM);
    const cron = choice === CUSTOM ? (digest?.cron ?? "0 9 * * *") : choice;
    const timeZone = digest?.timeZone ?? TIME_ZONE;
    onChange({ digest: cron && choice !== AT_ONCE ? { cron, timeZone } : null });
  }

  return (
    <SimpleGrid cols={{ base: 1, xs: digest ? 2 : 1 }} spacing="sm">
      <Select
        label="When"
        allowDeselect={false}
        data={[
          { value: AT_ONCE, label: "Each event at once" },
          {
            group: "As one digest",
            items: optionsOf({ ...SCHEDULES, [CUSTOM]: "On a cron schedule" }),
          },
        ]}
        value={isCustom ? CUSTOM : (digest?.cron ?? AT_ONCE)}
        onChange={choose}
      />
      {digest && (
        <Autocomplete
          label="Time zone"
          data={TIME_ZONES}
          limit={30}
          value={digest.timeZone}
          onChange={(timeZone) => onChange({ digest: { ...digest, timeZone } })}
        />
      )}
      {digest && isCustom && (
        <TextInput
          label="Cron schedule"
          description="Minute, hour, day, month and weekday"
          inputWrapperOrder={["label", "input", "description"]}
          value={digest.cron}
          onChange={(e) => {
            setWantsCustom(true);
            onChange({ digest: { ...digest, cron: e.target.value } });
          }}
        />
      )}
    </SimpleGrid>
  );
}
