import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { useState } from "react";
import { NamedPicker } from "../common/NamedPicker";
import { optionsOf } from "../common/words";
import { daysAfter, isDay, today } from "./days";
import { FILTERS, PERIODS, RANGES, USUAL_RANGE, type Scope } from "./useScope";

const CUSTOM = "custom";
const DAYS_KEPT = 731;

interface DayProps {
  label: string;
  value: string | undefined;
  onChange: (day: string) => void;
}

/** A date passes through the year 0002 as it is typed, so only one that is kept is passed on. */
function DayInput({ label, value = "", onChange }: DayProps) {
  const [typed, setTyped] = useState<string>();
  const oldest = daysAfter(today(), -DAYS_KEPT);
  return (
    <TextInput
      type="date"
      label={label}
      min={oldest}
      max={today()}
      value={typed ?? value}
      onBlur={() => setTyped(undefined)}
      onChange={({ target }) => {
        setTyped(target.value);
        if (isDay(target.value) && target.value >= oldest) onChange(target.value);
      }}
    />
  );
}

export function ScopeBar({ scope }: { scope: Scope }) {
  const { days, variables, change } = scope;

  function chooseRange(range: string | null) {
    if (range !== CUSTOM) {
      return change({
        days: range === USUAL_RANGE ? null : range,
        from: null,
        to: null,
        period: null,
      });
    }
    change({
      days: null,
      from: daysAfter(today(), 1 - Number(days)),
      to: today(),
      period: variables.period,
    });
  }

  return (
    <SimpleGrid cols={{ base: 2, sm: days ? 3 : 4, md: days ? 6 : 4 }} spacing="xs">
      <Select
        label="Range"
        allowDeselect={false}
        data={optionsOf({ ...RANGES, [CUSTOM]: "Between dates" })}
        value={days ?? CUSTOM}
        onChange={(range) => range !== (days ?? CUSTOM) && chooseRange(range)}
      />
      <Select
        label="By"
        allowDeselect={false}
        data={optionsOf(PERIODS)}
        value={variables.period}
        onChange={(period) => change({ period })}
      />
      {!days && (
        <DayInput
          label="From (UTC)"
          value={variables.firstDay}
          onChange={(from) => change({ from })}
        />
      )}
      {!days && (
        <DayInput label="To (UTC)" value={variables.lastDay} onChange={(to) => change({ to })} />
      )}
      {FILTERS.map(({ param, field, listing, label }) => (
        <NamedPicker
          key={param}
          label={label}
          placeholder="Any"
          listing={listing}
          value={variables.filter[field] ?? []}
          onChange={(ids) => change({ [param]: ids })}
        />
      ))}
    </SimpleGrid>
  );
}
