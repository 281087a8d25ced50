import { Button, Table } from "@mantine/core";
import { useState } from "react";
import { EntityLink } from "../common/links";
import { number } from "../common/words";
import { graphql } from "../generated";
import type { FindingFragment, FindingKind } from "../generated/graphql";
import classes from "./SchemaDiff.module.css";

const AT_FIRST = 8;

graphql(`
  fragment Finding on SchemaFinding {
    kind
    name
    typeBefore
    typeAfter
    entity {
      ...EntityName
    }
  }
`);

const LINKS: Partial<Record<FindingKind, string>> = {
  SOURCE_DROPPED: "source",
  TARGET_DROPPED: "target",
  INPUT_DROPPED: "input",
};

function Change({ finding }: { finding: FindingFragment }) {
  const isLoosened = finding.kind === "FIELD_MADE_NULLABLE";
  const after = isLoosened ? "nullable" : finding.typeAfter;
  return (
    <Table.Tr>
      <Table.Td fw={550}>
        {finding.entity ? <EntityLink entity={finding.entity} /> : finding.name}
      </Table.Td>
      <Table.Td>
        <del>{isLoosened ? "not null" : (LINKS[finding.kind] ?? finding.typeBefore)}</del>
      </Table.Td>
      <Table.Td>{after ? <ins>{after}</ins> : "Dropped"}</Table.Td>
    </Table.Tr>
  );
}

export function SchemaDiff({ findings }: { findings: FindingFragment[] }) {
  const [count, setCount] = useState(AT_FIRST);
  return (
    <div>
      <Table layout="fixed" withTableBorder className={classes.diff} aria-label="Schema changes">
        <Table.Thead>
          <Table.Tr>
            <Table.Th w="40%">Field or link</Table.Th>
            <Table.Th>Before</Table.Th>
            <Table.Th>After</Table.Th>
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {findings.slice(0, count).map((finding, n) => (
            <Change key={n} finding={finding} />
          ))}
        </Table.Tbody>
      </Table>
      {findings.length > count && (
        <Button variant="subtle" size="compact-sm" mt={4} onClick={() => setCount(count + 200)}>
          Show more ({number(findings.length - count)} left)
        </Button>
      )}
    </div>
  );
}
