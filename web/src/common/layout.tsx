import { Text } from "@mantine/core";
import type { ReactNode } from "react";
import classes from "./layout.module.css";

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
