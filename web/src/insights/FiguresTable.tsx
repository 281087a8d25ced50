import { Box, Group, Table, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { duration, number } from "../common/words";
import type { InsightsFiguresFragment } from "../generated/graphql";
import { useFirstFew } from "./useFirstFew";

export interface Row {
  key: string;
  name: ReactNode;
  figures: InsightsFiguresFragment;
}

const SECONDS_MATTER_UNDER = 300;

export function timeTaken(seconds: number | null | undefined): string {
  if (seconds == null) return "–";
  return duration(seconds < SECONDS_MATTER_UNDER ? seconds : Math.round(seconds / 60) * 60);
}

const COLUMNS: Record<string, (figures: InsightsFiguresFragment) => string> = {
  Incidents: (it) => number(it.incidentCount),
  Messages: (it) => number(it.messageCount),
  "Median to acknowledge": (it) => timeTaken(it.timeToAcknowledge.medianSeconds),
  "Median to resolve": (it) => timeTaken(it.timeToResolve.medianSeconds),
};

export function FiguresTable({
  heading,
  rows,
  atFirst = 10,
}: {
  heading: string;
  rows: Row[];
  atFirst?: number;
}) {
  const { shown, showMore } = useFirstFew(rows, atFirst);
  const most = Math.max(1, ...rows.map((row) => row.figures.alertCount));
  return (
    <>
      <Box
        role="group"
        aria-label={`Figures by ${heading.toLowerCase()}`}
        tabIndex={0}
        style={{ overflowX: "auto" }}
      >
        <Table layout="fixed" miw={680} verticalSpacing={6} tabularNums>
          <Table.Thead>
            <Table.Tr>
              <Table.Th w="24%" pl={0}>
                {heading}
              </Table.Th>
              <Table.Th w="18%">Alerts</Table.Th>
              {Object.keys(COLUMNS).map((name) => (
                <Table.Th key={name} ta="right" w={name.includes(" ") ? "16.5%" : "12.5%"}>
                  {name}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {shown.map(({ key, name, figures }) => (
              <Table.Tr key={key}>
                <Table.Th scope="row" fw={400} pl={0}>
                  <Text component="div" size="sm" truncate>
                    {name}
                  </Text>
                </Table.Th>
                <Table.Td>
                  <Group gap="xs" wrap="nowrap">
                    <Box h={10} w={`${(65 * figures.alertCount) / most}%`} bg="indigo.5" bdrs={2} />
                    {number(figures.alertCount)}
                  </Group>
                </Table.Td>
                {Object.entries(COLUMNS).map(([column, read]) => (
                  <Table.Td key={column} ta="right">
                    {read(figures)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Box>
      {showMore}
    </>
  );
}
