import { ActionIcon, Box, Button, Group, Menu, Text } from "@mantine/core";
import { IconDots, IconPlus, IconSearchOff } from "@tabler/icons-react";
import type { ReactNode } from "react";
import type { Pages } from "../../api/useData";
import { Await, Empty, LoadMore, Problem } from "../../common/states";
import { counted } from "../../common/words";
import classes from "./Rows.module.css";

const MOST_NAMES = 4;

export function Rows({ children }: { children: ReactNode }) {
  return <ul className={classes.rows}>{children}</ul>;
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

interface RowProps {
  title: ReactNode;
  badges?: ReactNode;
  /** One line beneath the title. Those that are false or empty are left out. */
  facts?: ReactNode[];
  /** Beneath the facts. */
  note?: ReactNode;
  actions?: ReactNode;
  children?: ReactNode;
}

export function Row({ title, badges, facts = [], note, actions, children }: RowProps) {
  return (
    <li className={classes.row}>
      <Group gap="xs">
        <Box flex="1 1 13rem" miw={0}>
          <Group gap={8} style={{ rowGap: 2 }}>
            <Text component="div" size="sm" fw={550} miw={0}>
              {title}
            </Text>
            {badges}
          </Group>
          <Text size="xs" c="dimmed" mt={2} className={classes.facts}>
            {facts.map((fact, n) => (fact ? <span key={n}>{fact}</span> : null))}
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

export function namesOf(things: { name: string }[]): string[] {
  return things.map((it) => it.name);
}

/** The first few, and how many more. */
export function some(names: string[]): string {
  const rest = names.length - MOST_NAMES;
  return names.slice(0, MOST_NAMES).join(", ") + (rest > 0 ? ` and ${counted(rest, "other")}` : "");
}
