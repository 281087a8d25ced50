import { Graph, layout, type Point } from "@dagrejs/dagre";

export const NODE = { width: 168, height: 52 };
const MARGIN = 16;

export type Edge = readonly [source: string, target: string];

export interface Drawing {
  width: number;
  height: number;
  /** Top left corners. */
  places: Map<string, Point>;
  paths: { edge: Edge; shape: string }[];
}

function curve(points: Point[]): string {
  return points
    .map(({ x, y }, n) => {
      const before = points[n - 1];
      if (!before) return `M${x},${y}`;
      const middle = (before.x + x) / 2;
      return `C${middle},${before.y} ${middle},${y} ${x},${y}`;
    })
    .join("");
}

/** From left to right, as the data flows. */
export function draw(ids: string[], edges: Edge[]): Drawing {
  const graph = new Graph();
  graph.setGraph({ rankdir: "LR", nodesep: 14, ranksep: 32, marginx: MARGIN, marginy: MARGIN });
  for (const id of ids) graph.setNode(id, { ...NODE });
  for (const [source, target] of edges) graph.setEdge(source, target, {});
  layout(graph);

  const side = (id: string, sign: number): Point => {
    const { x, y } = graph.node(id);
    return { x: x + (sign * NODE.width) / 2, y };
  };
  const corner = (id: string) => ({ x: side(id, -1).x, y: side(id, -1).y - NODE.height / 2 });
  const paths = edges.map((edge) => {
    const points: Point[] = graph.edge(...edge).points;
    const [from, to] = [side(edge[0], 1), side(edge[1], -1)];
    // Only an edge that skips a rank or runs backwards needs dagre's way round the nodes.
    const between = points.length > 3 ? points.slice(1, -1) : [];
    return { edge, shape: curve(from.x < to.x ? [from, ...between, to] : points) };
  });
  const { width, height } = graph.graph();
  return { width, height, places: new Map(ids.map((id) => [id, corner(id)])), paths };
}
