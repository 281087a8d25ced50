import { Alert } from "@mantine/core";
import { IconAlertTriangle } from "@tabler/icons-react";
import { counted } from "../common/words";
import classes from "./rules.module.css";

const MOST = 5;

export function Warnings({ of }: { of: string[] }) {
  return of.length ? (
    <Alert
      className={classes.warning}
      color="yellow"
      role="note"
      icon={<IconAlertTriangle size={18} />}
      py={6}
      px="sm"
    >
      {of.slice(0, MOST).map((each, n) => (
        <div key={n} style={{ overflowWrap: "anywhere" }}>
          {each}
        </div>
      ))}
      {of.length > MOST && `And ${counted(of.length - MOST, "more warning")}.`}
    </Alert>
  ) : null;
}
