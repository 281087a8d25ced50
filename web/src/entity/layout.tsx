import { Group, Text } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./layout.module.css";

const TITLE_LENGTH = 110;

/** A heading must leave room on a phone's first screen for what follows. */
export function shortened(text: string, length = TITLE_LENGTH): string {
  const letters = [...text];
  return letters.length > length ? `${letters.slice(0, length).join("")}…` : text;
}

/** Side by side where there is room, else one after the other. */
export function Columns({ main, side }: { main: ReactNode; side: ReactNode }) {
  return (
    <div className={classes.columns}>
      <div className={classes.column}>{main}</div>
      <div className={classes.column}>{side}</div>
    </div>
  );
}

export function Facts({ children }: { children: ReactNode }) {
  return <dl className={classes.facts}>{children}</dl>;
}

/** Nothing without a value. */
export function Fact({ name, children }: { name: string; children: ReactNode }) {
  return children || children === 0 ? (
    <>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </>
  ) : null;
}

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

export function Aside({ children }: { children: ReactNode }) {
  return (
    <Text size="xs" c="dimmed" mt={2}>
      {children}
    </Text>
  );
}

export function Nothing({ children }: { children: ReactNode }) {
  return (
    <Text size="sm" c="dimmed">
      {children}
    </Text>
  );
}

/** A producer's error text or SQL, with its line breaks. */
export function Verbatim({ children }: { children: string }) {
  return (
    <pre className={classes.verbatim} tabIndex={0}>
      {children}
    </pre>
  );
}

/** Leaves out the parts that are missing. */
export function joined(parts: ReactNode[], separator = " · "): ReactNode {
  const shown = parts.filter(Boolean);
  if (!shown.length) return null;
  return shown.map((part, n) => (
    <span key={n}>
      {n > 0 && separator}
      {part}
    </span>
  ));
}

export function namesOf(things: { name: string }[]): string {
  return things
    .map((each) => each.name)
    .sort((a, b) => a.localeCompare(b))
    .join(", ");
}
