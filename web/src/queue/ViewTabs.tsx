import { Anchor, Badge, Popover, Text } from "@mantine/core";
import { useEffect, useState } from "react";
import { Link, useLocation } from "react-router";
import { follow } from "../api/socket";
import { PageLink } from "../common/links";
import { number } from "../common/words";
import { graphql } from "../generated";
import type { AlertCounts, AlertFilter, AlertView } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import classes from "./Queue.module.css";

export const VIEWS: Record<AlertView, [label: string, count: keyof Counts]> = {
  ALL: ["All", "all"],
  MY_OBJECTS: ["My Objects", "myObjects"],
  DOWNSTREAM: ["Downstream", "downstream"],
  UPSTREAM: ["Upstream", "upstream"],
};

type Counts = Omit<AlertCounts, "__typename">;

const COUNTS = graphql(`
  subscription QueueCounts($filter: AlertFilter) {
    alertCounts(filter: $filter) {
      all
      myObjects
      downstream
      upstream
    }
  }
`);

export function useCounts(filter: AlertFilter): Counts | undefined {
  const key = JSON.stringify(filter);
  const [latest, setLatest] = useState<{ key: string; counts: Counts }>();
  useEffect(
    () =>
      follow(
        COUNTS,
        () => ({ filter: JSON.parse(key) }),
        (it) => setLatest({ key, counts: it.alertCounts }),
      ),
    [key],
  );
  return latest?.key === key ? latest.counts : undefined;
}

export function HowToGetViews() {
  return (
    <>
      My Objects, Downstream and Upstream are seen from what you own, and you act for no owner yet.{" "}
      {useViewer().isAdmin ? (
        <>
          Add one to your user under <PageLink to="/settings/users">Users</PageLink>.
        </>
      ) : (
        "Ask an admin to add your team to your user."
      )}
    </>
  );
}

export function ViewTabs({ view, counts }: { view: AlertView; counts?: Counts }) {
  const hasOwners = useViewer().owners.length > 0;
  const { search } = useLocation();
  const views = hasOwners ? (Object.keys(VIEWS) as AlertView[]) : (["ALL"] as const);
  return (
    <nav aria-label="Views" className={classes.tabs}>
      {views.map((each) => {
        const [label, count] = VIEWS[each];
        const parameters = new URLSearchParams(search);
        if (each === "ALL") parameters.delete("view");
        else parameters.set("view", each);
        return (
          <Link
            key={each}
            to={`?${parameters}`}
            className={classes.tab}
            aria-current={each === view && "page"}
          >
            {label}
            <Badge
              color={each === view ? "indigo" : "gray"}
              miw={20}
              px={6}
              title="Matching alerts"
            >
              {counts ? number(counts[count]) : "…"}
            </Badge>
          </Link>
        );
      })}
      {!hasOwners && (
        <Popover width={300} shadow="md" withArrow>
          <Popover.Target>
            <Anchor component="button" size="sm" px="sm">
              Where are My Objects?
            </Anchor>
          </Popover.Target>
          <Popover.Dropdown>
            <Text size="sm">
              <HowToGetViews />
            </Text>
          </Popover.Dropdown>
        </Popover>
      )}
    </nav>
  );
}
