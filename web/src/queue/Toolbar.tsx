import { ActionIcon, Drawer, Group, Indicator, SegmentedControl, TextInput } from "@mantine/core";
import { useDebouncedCallback, useDisclosure } from "@mantine/hooks";
import { IconFilter, IconSearch } from "@tabler/icons-react";
import { memo, useEffect, useRef, useState } from "react";
import type { Address } from "./address";
import { FilterPanel } from "./FilterPanel";

function Search({ address }: { address: Address }) {
  const applied = address.filter.search ?? "";
  const [typed, setTyped] = useState(applied);
  const sent = useRef(applied);
  const apply = useDebouncedCallback((text: string) => {
    sent.current = text.trim();
    address.set({ q: sent.current });
  }, 250);
  // As after going back, or resetting the filters.
  useEffect(() => {
    if (applied !== sent.current) setTyped((sent.current = applied));
  }, [applied]);
  return (
    <TextInput
      type="search"
      aria-label="Search"
      placeholder="Search"
      flex={1}
      miw={0}
      maxLength={500}
      leftSection={<IconSearch size={16} />}
      value={typed}
      onChange={({ target }) => {
        setTyped(target.value);
        apply(target.value);
      }}
      onKeyDown={(event) => ["Enter", "Escape"].includes(event.key) && event.currentTarget.blur()}
    />
  );
}

export const Toolbar = memo(function Toolbar({ address }: { address: Address }) {
  const [isOpen, drawer] = useDisclosure();
  return (
    <Group gap="xs" wrap="nowrap">
      <Indicator
        label={address.filterCount}
        disabled={!address.filterCount}
        size={16}
        hiddenFrom="md"
      >
        <ActionIcon variant="default" size={36} aria-label="Filters" onClick={drawer.open}>
          <IconFilter size={18} />
        </ActionIcon>
      </Indicator>
      <Search address={address} />
      <SegmentedControl
        aria-label="Layout"
        flex="none"
        data={[
          { value: "grouped", label: "Incidents" },
          { value: "flat", label: "Alerts" },
        ]}
        value={address.isGrouped ? "grouped" : "flat"}
        onChange={(layout) => address.set({ layout: layout === "flat" ? layout : undefined })}
      />
      <Drawer opened={isOpen} onClose={drawer.close} size={300} title="Queue">
        <FilterPanel address={address} />
      </Drawer>
    </Group>
  );
});
