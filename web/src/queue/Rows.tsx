import { useVirtualizer } from "@tanstack/react-virtual";
import { useCallback, useEffect, useRef, useState } from "react";
import { useSignal } from "../api/signal";
import { isIncident, type Row } from "./feeds";
import type { LiveList } from "./LiveList";
import classes from "./Queue.module.css";
import { QueueRow } from "./QueueRow";
import { toggled, type Picking } from "./usePicking";
import { useUnreached } from "./useUnreached";

const ROW_HEIGHT = 64;
const ROWS_AHEAD = 10;

function alertIdOf(row: Row): string | undefined {
  return isIncident(row) ? row.rootCause?.id : row.id;
}

/** The list is held while the pointer is on a row, or it is scrolled. */
export function Rows({ list, picking }: { list: LiveList<Row>; picking: Picking }) {
  const { lines = [], hasMore } = useSignal(list.drawn);
  const scroller = useRef<HTMLDivElement>(null);
  const isPointedAt = useRef(false);
  const [expanded, setExpanded] = useState(new Set<string>());
  const expand = useCallback((id: string) => setExpanded((before) => toggled(before, id)), []);
  const virtualizer = useVirtualizer({
    count: lines.length,
    getScrollElement: () => scroller.current,
    getItemKey: (index) => lines[index]?.row.id ?? index,
    estimateSize: () => ROW_HEIGHT,
    overscan: 4,
  });
  const items = virtualizer.getVirtualItems();
  const shown = items.flatMap((item) => lines[item.index]?.row ?? []);
  const open = shown.filter((row) => row.status === "OPEN");
  const unreached = useUnreached(open.flatMap((row) => alertIdOf(row) ?? []));

  const isNearTheEnd = hasMore && (items.at(-1)?.index ?? 0) >= lines.length - ROWS_AHEAD;
  useEffect(() => {
    if (isNearTheEnd) void list.loadMore();
  }, [isNearTheEnd, lines.length, list]);

  const currentId = picking.currentId;
  useEffect(() => {
    const index = list.drawn.value.lines?.findIndex((line) => line.row.id === currentId) ?? -1;
    if (index >= 0) virtualizer.scrollToIndex(index);
  }, [currentId, list, virtualizer]);

  useEffect(() => () => list.hold(false), [list]);

  function review(isPointed = isPointedAt.current) {
    isPointedAt.current = isPointed;
    list.hold(isPointed || Boolean(scroller.current?.scrollTop));
  }

  return (
    <div ref={scroller} className={classes.scroller} onScroll={() => review()} data-queue-scroller>
      <ul
        aria-label="Queue"
        className={classes.rows}
        style={{ height: virtualizer.getTotalSize() }}
        onPointerOver={() => review(true)}
        onPointerLeave={() => review(false)}
      >
        {items.map((item) => {
          const line = lines[item.index];
          const id = line?.row.id ?? "";
          return (
            line && (
              <li
                key={id}
                ref={virtualizer.measureElement}
                data-index={item.index}
                aria-posinset={item.index + 1}
                aria-setsize={hasMore ? -1 : lines.length}
                style={{ top: item.start }}
              >
                <QueueRow
                  {...line}
                  isSelected={picking.has(id)}
                  isCurrent={id === currentId}
                  isExpanded={expanded.has(id)}
                  isUnreached={unreached.has(alertIdOf(line.row) ?? "")}
                  onSelect={picking.toggle}
                  onExpand={expand}
                />
              </li>
            )
          );
        })}
      </ul>
    </div>
  );
}
