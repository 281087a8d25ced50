import { ActionIcon, Box, Button, Group, Menu, Text } from "@mantine/core";
import { IconDots, IconPlus, IconSearchOff } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Pages } from "../api/useData";
import { joined } from "./layout";
import { Await, Empty, LoadMore, Problem } from "./states";
import classes from "./Rows.module.css";

export function Rows({ children }: { children: ReactNode }) {
  return <ul className={classes.rows}>{children}</ul>;
}

interface RowProps {
  before?: ReactNode;
  after?: ReactNode;
  children: ReactNode;
}

export function Row({ before, after, children }: RowProps) {
  return (
    <li>
      {before}
      <div className={classes.body}>{children}</div>
      {after && (
        <Group gap="xs" justify="flex-end" className={classes.after}>
          {after}
        </Group>
      )}
    </li>
  );
}

interface PagedProps<Node> {
  of: Pages<Node>;
  empty: ReactNode;
  isFiltered?: boolean;
  children: (node: Node, index: number) => ReactNode;
}

export function PagedRows<Node>({ of, empty, isFiltered, children }: PagedProps<Node>) {
  const none = isFiltered ? <Empty icon={IconSearchOff} title="Nothing matches" /> : empty;
  return (
    <Await of={of}>
      {(nodes) => (
        <>
          {of.problem && <Problem message={of.problem} />}
          {nodes.length ? <Rows>{nodes.map(children)}</Rows> : none}
          <LoadMore of={of} />
        </>
      )}
    </Await>
  );
}

interface TitledProps {
  title: ReactNode;
  badges?: ReactNode;
  /** One line beneath the title. Those that are false or empty are left out. */
  facts?: ReactNode[];
  /** Beneath the facts. */
  note?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function TitledRow({ title, badges, facts = [], note, actions, children }: TitledProps) {
  return (
    <li className={classes.titled}>
      <Group gap="xs">
        <Box flex="1 1 13rem" miw={0}>
          <Group gap={8} style={{ rowGap: 2 }}>
            <Text component="div" size="sm" fw={550} miw={0}>
              {title}
            </Text>
            {badges}
          </Group>
          <Text size="xs" c="dimmed" mt={2}>
            {joined(facts)}
          </Text>
          {note}
        </Box>
        {actions && <Group gap="xs">{actions}</Group>}
      </Group>
      {children}
    </li>
  );
}

export function RowMenu({ name, children }: { name: string; children: ReactNode }) {
  return (
    <Menu position="bottom-end">
      <Menu.Target>
        <ActionIcon variant="default" size={30} aria-label={`Actions for ${name}`}>
          <IconDots size={16} aria-hidden />
        </ActionIcon>
      </Menu.Target>
      <Menu.Dropdown miw={180}>{children}</Menu.Dropdown>
    </Menu>
  );
}

export function AddButton({ onClick, children }: { onClick: () => void; children: string }) {
  return (
    <Button size="xs" leftSection={<IconPlus size={14} aria-hidden />} onClick={onClick}>
      {children}
    </Button>
  );
}
