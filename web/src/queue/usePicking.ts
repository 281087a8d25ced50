import { useCallback, useState } from "react";
import type { Row } from "./feeds";
import type { Line } from "./LiveList";

export function toggled(ids: Set<string>, id: string): Set<string> {
  const next = new Set(ids);
  if (!next.delete(id)) next.add(id);
  return next;
}

export type Picking = ReturnType<typeof usePicking>;

/** The rows that are ticked, and the one that the keyboard is on. Both go by id, as rows move. */
export function usePicking(lines: Line<Row>[]) {
  const [ids, setIds] = useState(new Set<string>());
  const [currentId, setCurrentId] = useState<string>();
  const listed = lines.filter((line) => !line.isGone).map((line) => line.row);
  const selected = listed.filter((row) => ids.has(row.id));
  const current = listed.find((row) => row.id === currentId);
  return {
    listed,
    selected,
    current,
    currentId,
    /** What a key acts on. */
    targets: selected.length ? selected : current ? [current] : [],
    has: (id: string) => ids.has(id),
    toggle: useCallback((id: string) => setIds((before) => toggled(before, id)), []),
    select: (rows: Row[]) => setIds(new Set(rows.map((row) => row.id))),
    move(step: number) {
      const index = lines.findIndex((line) => line.row.id === currentId);
      const next = lines[index < 0 ? 0 : index + step];
      if (next) setCurrentId(next.row.id);
    },
  };
}
