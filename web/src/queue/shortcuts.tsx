import { Kbd, Table } from "@mantine/core";
import { useWindowEvent } from "@mantine/hooks";
import { modals } from "@mantine/modals";
import { useNavigate } from "react-router";
import type { AlertView } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { ACTIONS, pathOf } from "./actions";
import type { Address } from "./address";
import type { Picking } from "./usePicking";
import { VIEWS } from "./ViewTabs";

const HELP = [
  ["j k", "Next, previous"],
  ["o", "Open"],
  ["x", "Select"],
  ["Esc", "Select nothing"],
  ...ACTIONS.map((action) => [action.key, action.label]),
  ["n", "Show new rows"],
  ["g", "Group by incident, or not"],
  ["1 2 3 4", "All, My Objects, Downstream, Upstream"],
  ["/", "Search"],
  ["?", "This list"],
];

const TAKES_KEYS = "input:not([type=checkbox], [type=radio]), textarea, [role=menu]";

export function showShortcuts() {
  modals.open({
    title: "Keyboard shortcuts",
    children: (
      <Table withRowBorders={false} verticalSpacing={4}>
        <Table.Tbody>
          {HELP.map(([keys, meaning]) => (
            <Table.Tr key={keys}>
              <Table.Td w={150}>
                {keys?.split(" ").map((key) => (
                  <Kbd key={key} mr={4}>
                    {key}
                  </Kbd>
                ))}
              </Table.Td>
              <Table.Td>{meaning}</Table.Td>
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
    ),
  });
}

/** By the character typed, whichever keys make it on the reader's keyboard. */
export function useShortcuts(address: Address, picking: Picking, showNew: () => void) {
  const navigate = useNavigate();
  const { current, targets } = picking;
  const clear = () => picking.select([]);
  const keys: Record<string, () => unknown> = {
    j: () => picking.move(1),
    k: () => picking.move(-1),
    o: () => current && navigate(pathOf(current)),
    x: () => current && picking.toggle(current.id),
    Escape: clear,
    n: showNew,
    g: () => address.set({ layout: address.isGrouped ? "flat" : undefined }),
    "/": () => document.querySelector<HTMLElement>("input[type=search]")?.focus(),
    "?": showShortcuts,
  };
  for (const { key, appliesTo, run } of ACTIONS) {
    keys[key] = () => targets.some(appliesTo) && run(targets.filter(appliesTo), clear);
  }
  const views = useViewer().owners.length ? (Object.keys(VIEWS) as AlertView[]) : [];
  views.forEach((view, n) => (keys[n + 1] = () => address.set({ view: n ? view : undefined })));

  useWindowEvent("keydown", (event) => {
    const act = keys[event.key];
    const isElsewhere =
      (event.target as Element).closest(TAKES_KEYS) ?? document.querySelector("[role=dialog]");
    if (!act || isElsewhere || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
