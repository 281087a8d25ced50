import { MultiSelect, Select, SimpleGrid, TextInput } from "@mantine/core";
import { useCanListPeople, usePeople } from "../common/people";
import { distinct, EntityPicker, useTyped } from "../common/pickers";
import { fromLocalInput, TIME_ZONE, toLocalInput } from "../common/Time";
import { unlessEmpty, useAddress } from "../common/useAddress";
import { humanised } from "../common/words";
import { ActivityKind, RuleSource, type ActivityFilter } from "../generated/graphql";

const CROWDS = [
  { value: "people", label: "Any person" },
  { value: "bots", label: "Producers and the clock" },
];

function choicesOf(values: Record<string, string>) {
  return Object.values(values)
    .filter((it) => it !== RuleSource.All)
    .map((value) => ({ value, label: humanised(value) }))
    .sort((a, b) => a.label.localeCompare(b.label));
}

export function useActivityFilter(): ActivityFilter {
  const { params, among } = useAddress();
  const by = params.get("by");
  const isCrowd = CROWDS.some((it) => it.value === by);
  return {
    kinds: unlessEmpty(among("kind", ActivityKind)),
    sources: unlessEmpty(among("about", RuleSource)),
    entityIds: unlessEmpty(params.getAll("entity")),
    actorIds: by && !isCrowd ? [by] : null,
    isBot: isCrowd ? by === "bots" : null,
    since: fromLocalInput(params.get("since") ?? ""),
    until: fromLocalInput(params.get("until") ?? ""),
  };
}

function ActorSelect() {
  const { params, set } = useAddress();
  const { search, props } = useTyped();
  const by = params.get("by");
  const people = usePeople(useCanListPeople() ? (search ?? "") : null);
  const found = [...CROWDS, ...people.map((it) => ({ value: it.id, label: it.name }))];
  const isListed = found.some((it) => it.value === by);
  return (
    <Select
      {...props}
      size="xs"
      label="By"
      placeholder="Anyone"
      clearable
      data={distinct([...found, by && !isListed ? { value: by, label: "One person" } : null])}
      value={by}
      onChange={(value) => set("by", value)}
    />
  );
}

export function ActivityFilters({ isOfOneEntity = false }) {
  const { params, set, among } = useAddress();
  const many = (name: string, label: string, known: Record<string, string>) => (
    <MultiSelect
      size="xs"
      label={label}
      placeholder={params.has(name) ? undefined : "Any"}
      searchable
      data={choicesOf(known)}
      value={among(name, known)}
      onChange={(values) => set(name, values)}
    />
  );
  return (
    <SimpleGrid cols={{ base: 2, md: isOfOneEntity ? 4 : 6 }} spacing="xs">
      {many("kind", "Event", ActivityKind)}
      <ActorSelect />
      {!isOfOneEntity && (
        <>
          {many("about", "About", RuleSource)}
          <EntityPicker
            size="xs"
            label="Entity"
            placeholder="Any"
            clearable
            value={params.get("entity")}
            onChange={(id) => set("entity", id)}
          />
        </>
      )}
      {["since", "until"].map((name) => (
        <TextInput
          key={name}
          type="datetime-local"
          size="xs"
          label={`${humanised(name)} (${TIME_ZONE})`}
          value={toLocalInput(params.get(name))}
          onChange={(event) => set(name, fromLocalInput(event.target.value))}
        />
      ))}
    </SimpleGrid>
  );
}
