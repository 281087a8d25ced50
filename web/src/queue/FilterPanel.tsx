import { Button, Checkbox, Group, MultiSelect, Stack, Text, TextInput } from "@mantine/core";
import { memo } from "react";
import { useData } from "../api/useData";
import { NamedPicker } from "../common/NamedPicker";
import { fromLocalInput, TIME_ZONE, toLocalInput } from "../common/Time";
import { ALERT_TYPES, optionsOf, SEVERITIES, STATUSES } from "../common/words";
import { graphql } from "../generated";
import type { Address } from "./address";

const ENVIRONMENTS = graphql(`
  query QueueEnvironments {
    environments {
      name
    }
  }
`);

const PICKERS = [
  ["Data source", "dataSources", "source", "dataSourceIds"],
  ["Namespace", "namespaces", "namespace", "namespaceIds"],
  ["Owner", "owners", "owner", "ownerIds"],
  ["Tag", "tags", "tag", "tagIds"],
] as const;

interface ChoicesProps {
  label: string;
  labels: Record<string, string>;
  value: string[] | null | undefined;
  onChange: (value: string[]) => void;
}

function Choices({ label, labels, value, onChange }: ChoicesProps) {
  return (
    <Checkbox.Group label={label} size="xs" value={value ?? []} onChange={onChange}>
      <Stack gap={8} mt={6}>
        {optionsOf(labels).map((option) => (
          <Checkbox key={option.value} size="xs" radius="sm" {...option} />
        ))}
      </Stack>
    </Checkbox.Group>
  );
}

export const FilterPanel = memo(function FilterPanel({ address }: { address: Address }) {
  const { filter, set } = address;
  const environments = useData(ENVIRONMENTS, {}).data?.environments ?? [];
  return (
    <Stack gap="sm">
      <Group justify="space-between" h={24}>
        <Text size="sm" fw={600}>
          Filters
        </Text>
        {address.filterCount > 0 && (
          <Button variant="subtle" size="compact-xs" onClick={address.clearFilters}>
            Reset
          </Button>
        )}
      </Group>
      <Choices
        label="Status"
        labels={STATUSES}
        value={filter.statuses}
        onChange={address.setStatuses}
      />
      <Choices
        label="Severity"
        labels={SEVERITIES}
        value={filter.severities}
        onChange={(severity) => set({ severity })}
      />
      <MultiSelect
        label="Type"
        size="xs"
        placeholder={filter.types ? undefined : "Any"}
        data={optionsOf(ALERT_TYPES)}
        value={filter.types ?? []}
        onChange={(type) => set({ type })}
      />
      {PICKERS.map(([label, listing, parameter, field]) => (
        <NamedPicker
          key={listing}
          label={label}
          size="xs"
          placeholder="Any"
          listing={listing}
          value={(filter[field] ?? []) as string[]}
          onChange={(ids) => set({ [parameter]: ids })}
        />
      ))}
      <MultiSelect
        label="Environment"
        size="xs"
        placeholder={filter.environments ? undefined : "Any"}
        data={environments.map((each) => each.name)}
        value={filter.environments ?? []}
        onChange={(env) => set({ env })}
      />
      {(["since", "until"] as const).map((end) => (
        <TextInput
          key={end}
          type="datetime-local"
          size="xs"
          label={`${end === "since" ? "From" : "To"} (${TIME_ZONE})`}
          value={toLocalInput(filter[end])}
          onChange={(event) => set({ [end]: fromLocalInput(event.target.value) })}
        />
      ))}
    </Stack>
  );
});
