/** What `node(id:)` found, if it is of the type that was asked for. */
export function nodeOf<Node extends { __typename: string }, Name extends Node["__typename"]>(
  result: { node?: Node | null } | undefined,
  name: Name,
) {
  const node = result?.node;
  return node?.__typename === name ? (node as Extract<Node, { __typename: Name }>) : undefined;
}
