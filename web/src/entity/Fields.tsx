import { Badge, Button, Center, Code, Group, Text, TextInput } from "@mantine/core";
import { useState } from "react";
import { useData } from "../api/useData";
import { Aside, Nothing } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Row, Rows } from "../common/Rows";
import { Await } from "../common/states";
import { graphql } from "../generated";

const PAGE = 100;
const DEEPEST = 20;

const FIELDS = graphql(`
  query EntityFields($id: ID!) {
    node(id: $id) {
      __typename
      ... on Entity {
        shape {
          fields {
            oddrn
            parentOddrn
            name
            type
            logicalType
            isNullable
            isPrimaryKey
            description
            tags
          }
        }
      }
    }
  }
`);

export function Fields({ id }: { id: string }) {
  const loaded = useData(FIELDS, { id });
  const [search, setSearch] = useState("");
  const [count, setCount] = useState(PAGE);
  const fields = nodeOf(loaded.data, "Entity")?.shape?.fields ?? [];
  const byOddrn = new Map(fields.map((it) => [it.oddrn, it]));

  // A producer's parents can loop.
  function pathOf(field: (typeof fields)[number], depth = 0): string {
    const parent = depth < DEEPEST && byOddrn.get(field.parentOddrn ?? "");
    return parent ? `${pathOf(parent, depth + 1)}.${field.name}` : field.name;
  }

  const found = fields.filter((it) => pathOf(it).toLowerCase().includes(search.toLowerCase()));
  const finder = (
    <TextInput
      size="xs"
      aria-label="Find a column"
      placeholder="Find a column"
      value={search}
      onChange={(event) => setSearch(event.target.value)}
    />
  );
  return (
    <Section title="Columns" actions={finder}>
      <Await of={loaded}>
        {() =>
          found.length ? (
            <Rows>
              {found.slice(0, count).map((field, n) => (
                <Row key={n} after={<Code>{field.logicalType ?? field.type.toLowerCase()}</Code>}>
                  <Group gap="2px 6px">
                    <Text size="sm" fw={550}>
                      {pathOf(field)}
                    </Text>
                    {field.isPrimaryKey && <Badge>Primary key</Badge>}
                    {field.isNullable === false && <Badge variant="default">Not null</Badge>}
                    {field.tags.map((tag) => (
                      <Badge key={tag} color="gray">
                        {tag}
                      </Badge>
                    ))}
                  </Group>
                  {field.description && <Aside>{field.description}</Aside>}
                </Row>
              ))}
            </Rows>
          ) : (
            <Nothing>No column matches.</Nothing>
          )
        }
      </Await>
      {found.length > count && (
        <Center>
          <Button variant="default" size="xs" onClick={() => setCount(count + PAGE)}>
            Show more
          </Button>
        </Center>
      )}
    </Section>
  );
}
