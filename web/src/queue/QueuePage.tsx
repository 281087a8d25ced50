import { Box, Paper, VisuallyHidden } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { useEffect, useState } from "react";
import { useSignal } from "../api/signal";
import { Loading, Problem } from "../common/states";
import { number } from "../common/words";
import { useAddress, type Address } from "./address";
import { alertFeed, incidentFeed } from "./feeds";
import { FilterPanel } from "./FilterPanel";
import { ListHeader } from "./ListHeader";
import { LiveList } from "./LiveList";
import { NothingListed } from "./NothingListed";
import classes from "./Queue.module.css";
import { Rows } from "./Rows";
import { useShortcuts } from "./shortcuts";
import { Toolbar } from "./Toolbar";
import { usePicking } from "./usePicking";
import { useCounts, VIEWS, ViewTabs } from "./ViewTabs";

function List({ address }: { address: Address }) {
  const { view, filter, isGrouped } = address;
  const [list] = useState(
    () => new LiveList((isGrouped ? incidentFeed : alertFeed)({ view, filter })),
  );
  useEffect(() => {
    void list.read();
    return list.stop;
  }, [list]);
  const { lines, hasMore, problem } = useSignal(list.drawn);
  const picking = usePicking(lines ?? []);

  function showNew() {
    document.querySelector("[data-queue-scroller]")?.scrollTo(0, 0);
    list.settle();
  }
  useShortcuts(address, picking, showNew);

  return (
    <Paper withBorder className={classes.list}>
      <ListHeader address={address} list={list} picking={picking} showNew={showNew} />
      {lines &&
        (lines.length || hasMore ? (
          <Rows list={list} picking={picking} />
        ) : (
          <NothingListed address={address} />
        ))}
      {!lines && !problem && <Loading />}
      {problem && (
        <Box p="sm">
          <Problem message={problem} retry={list.read} />
        </Box>
      )}
    </Paper>
  );
}

function Views({ address: { view, filter } }: { address: Address }) {
  const counts = useCounts(filter);
  const count = counts?.[VIEWS[view][1]];
  useDocumentTitle(`${count ? `(${number(count)}) ` : ""}Queue · Tocsin`);
  return <ViewTabs view={view} counts={counts} />;
}

export function QueuePage() {
  const address = useAddress();
  return (
    <div className={classes.page}>
      <VisuallyHidden component="h1">Queue</VisuallyHidden>
      <Box component="aside" aria-label="Filters" visibleFrom="md" className={classes.filters}>
        <FilterPanel address={address} />
      </Box>
      <div className={classes.results}>
        <Views address={address} />
        <Toolbar address={address} />
        <List
          key={JSON.stringify([address.view, address.filter, address.isGrouped])}
          address={address}
        />
      </div>
    </div>
  );
}
