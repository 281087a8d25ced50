import { Button, Paper, Switch } from "@mantine/core";
import { useWindowScroll } from "@mantine/hooks";
import { useState } from "react";
import { Page } from "../common/Page";
import { useAddress } from "../common/useAddress";
import { counted } from "../common/words";
import { ActivityFilters, useActivityFilter } from "./ActivityFilters";
import { ActivityList } from "./ActivityList";
import { useArrivals } from "./useArrivals";

const READING_DEPTH = 300;

export default function ActivityPage() {
  const address = useAddress();
  const filter = useActivityFilter();
  const [isLive, setIsLive] = useState(true);
  const [isPointedAt, setIsPointedAt] = useState(false);
  const [scroll] = useWindowScroll();
  // Rows must not move while someone reads one or is about to click it.
  const isHeld = !isLive || isPointedAt || scroll.y > READING_DEPTH;
  const arrivals = useArrivals(filter, isHeld);

  const actions = (
    <>
      {isHeld && arrivals.count > 0 && (
        <Button variant="light" size="compact-sm" onClick={arrivals.show}>
          Show {counted(arrivals.count, "new event")}
        </Button>
      )}
      {address.params.size > 0 && (
        <Button variant="subtle" size="compact-sm" onClick={address.clear}>
          Clear filters
        </Button>
      )}
      <Switch py={3} label="Live" checked={isLive} onChange={() => setIsLive(!isLive)} />
    </>
  );
  return (
    <Page title="Activity" about="Everything that happens, newest first." actions={actions}>
      <ActivityFilters />
      <Paper
        withBorder
        p="md"
        onPointerEnter={(event) => setIsPointedAt(event.pointerType === "mouse")}
        onPointerLeave={() => setIsPointedAt(false)}
      >
        <ActivityList filter={filter} />
      </Paper>
    </Page>
  );
}
