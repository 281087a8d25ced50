import { ActionIcon, Button, Checkbox, Menu, Text } from "@mantine/core";
import { IconArrowUp, IconChecks, IconDots, IconDownload, IconKeyboard } from "@tabler/icons-react";
import { memo } from "react";
import { number } from "../common/words";
import { ACTIONS, resolveMatching } from "./actions";
import { exportPath, type Address } from "./address";
import type { Row } from "./feeds";
import type { LiveList } from "./LiveList";
import classes from "./Queue.module.css";
import { showShortcuts } from "./shortcuts";
import type { Picking } from "./usePicking";

const MOST_COUNTED = 99;

const More = memo(function More({ address, list }: { address: Address; list: LiveList<Row> }) {
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="subtle" color="gray" aria-label="More actions" ml="auto">
          <IconDots size={18} />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown>
        <Menu.Item
          leftSection={<IconChecks size={16} />}
          onClick={() => resolveMatching(address, list.drawn.value.seenCursor)}
        >
          Resolve all matching…
        </Menu.Item>
        {Object.entries({ csv: "CSV", jsonl: "JSON Lines" }).map(([extension, name]) => (
          <Menu.Item
            key={name}
            component="a"
            href={exportPath(address, extension)}
            download
            leftSection={<IconDownload size={16} />}
          >
            Export as {name}
          </Menu.Item>
        ))}
        <Menu.Item leftSection={<IconKeyboard size={16} />} onClick={showShortcuts}>
          Keyboard shortcuts
        </Menu.Item>
      </Menu.Dropdown>
    </Menu>
  );
});

interface Props {
  address: Address;
  list: LiveList<Row>;
  picking: Picking;
  showNew: () => void;
}

/** Its height is fixed, so that nothing in it moves the rows. */
export function ListHeader({ address, list, picking, showNew }: Props) {
  const { listed, selected } = picking;
  const { waitingCount } = list.drawn.value;
  return (
    <div className={classes.listHeader}>
      <Checkbox
        size="xs"
        radius="sm"
        aria-label="Select all listed"
        disabled={!listed.length}
        checked={selected.length > 0 && selected.length === listed.length}
        indeterminate={selected.length > 0 && selected.length < listed.length}
        onChange={() => picking.select(selected.length ? [] : listed)}
      />
      <Text size="xs" c="dimmed" fw={550} truncate>
        {selected.length ? `${number(selected.length)} selected` : "Newest first"}
      </Text>
      {ACTIONS.filter((action) => selected.some(action.appliesTo)).map(
        ({ key, label, appliesTo, run }) => (
          <Button
            key={key}
            variant="default"
            size="compact-xs"
            flex="none"
            onClick={() => run(selected.filter(appliesTo), () => picking.select([]))}
          >
            {label}
          </Button>
        ),
      )}
      <div role="status">
        {waitingCount > 0 && (
          <Button
            size="compact-xs"
            radius="xl"
            px="sm"
            leftSection={<IconArrowUp size={14} />}
            onClick={showNew}
          >
            {waitingCount > MOST_COUNTED ? `${MOST_COUNTED}+` : waitingCount} new
          </Button>
        )}
      </div>
      <More address={address} list={list} />
    </div>
  );
}
