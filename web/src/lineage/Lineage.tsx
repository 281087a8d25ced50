import { NativeSelect } from "@mantine/core";
import { useData } from "../api/useData";
import { Aside, Nothing } from "../common/layout";
import { nodeOf } from "../common/nodes";
import { Section } from "../common/Page";
import { Await } from "../common/states";
import { useAddress } from "../common/useAddress";
import { nameList } from "../common/words";
import { graphql } from "../generated";
import { Graph } from "./Graph";
import type { Edge } from "./layout";

const DEPTHS = [1, 2, 4, 6, 10, 20];

graphql(`
  fragment LineageEntity on Entity {
    ...EntityName
    kind
    openSeverity
    haltConfig {
      halts {
        type
      }
    }
  }
`);

graphql(`
  fragment LineageSide on LineageGraph {
    isTruncated
    unhealthySources {
      name
    }
    nodes {
      entity {
        ...LineageEntity
      }
    }
    edges {
      source {
        id
      }
      target {
        id
      }
    }
  }
`);

// Each side has its own limit, so that a wide one cannot crowd the other out.
const LINEAGE = graphql(`
  query LineageAround($id: ID!, $up: Int!, $down: Int!) {
    node(id: $id) {
      __typename
      ... on Entity {
        up: lineage(direction: UPSTREAM, depth: $up, first: 40) {
          ...LineageSide
        }
        down: lineage(direction: DOWNSTREAM, depth: $down, first: 80) {
          ...LineageSide
        }
      }
    }
  }
`);

function onceEach<T>(things: T[], keyOf: (thing: T) => string): T[] {
  return [...new Map(things.map((it) => [keyOf(it), it])).values()];
}

interface Props {
  entityId: string;
  /** How many hops to show at first. */
  up: number;
  down: number;
}

export function Lineage({ entityId, ...usual }: Props) {
  const address = useAddress();
  const depthOf = (side: "up" | "down") =>
    DEPTHS.find((it) => it === Number(address.params.get(side))) ?? usual[side];
  const loaded = useData(LINEAGE, { id: entityId, up: depthOf("up"), down: depthOf("down") });
  const entity = nodeOf(loaded.data, "Entity");
  const sides = entity ? [entity.up, entity.down] : [];
  // In the order of the flow, which decides where the layout cuts a cycle.
  const nodes = entity ? [...entity.up.nodes.toReversed(), ...entity.down.nodes] : [];
  const entities = onceEach(
    nodes.map((it) => it.entity),
    (it) => it.id,
  );
  const edges = onceEach(
    sides.flatMap((it) => it.edges.map(({ source, target }): Edge => [source.id, target.id])),
    String,
  );
  const silent = onceEach(
    sides.flatMap((it) => it.unhealthySources),
    (it) => it.name,
  );

  const controls =
    edges.length > 0 &&
    (["up", "down"] as const).map((side) => (
      <NativeSelect
        key={side}
        size="xs"
        aria-label={`Hops ${side}stream`}
        data={DEPTHS.map((it) => ({ value: String(it), label: `${it} ${side}stream` }))}
        value={depthOf(side)}
        onChange={(event) => address.set(side, event.target.value)}
      />
    ));
  return (
    <Section title="Lineage" actions={controls}>
      <Await of={loaded}>
        {() =>
          edges.length ? (
            <Graph entities={entities} edges={edges} focusId={entityId} />
          ) : (
            <Nothing>No source has reported what feeds this, or what it feeds.</Nothing>
          )
        }
      </Await>
      {sides.some((it) => it.isTruncated) && (
        <Aside>More lies beyond. Show more hops, or open an entity at the edge.</Aside>
      )}
      {silent.length > 0 && (
        <Aside>This may be incomplete, as these are not reporting: {nameList(silent)}.</Aside>
      )}
    </Section>
  );
}
