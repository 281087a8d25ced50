import { Anchor } from "@mantine/core";
import type { ReactNode } from "react";
import { Link } from "react-router";
import { graphql } from "../generated";
import type { EntityNameFragment } from "../generated/graphql";

graphql(`
  fragment EntityName on Entity {
    id
    name
    isPlaceholder
  }
`);

/** A placeholder's name is its whole ODDRN, of which people know the end. */
export function nameOf(entity: Omit<EntityNameFragment, "id">): string {
  return (entity.isPlaceholder && entity.name.split("/").at(-1)) || entity.name;
}

export function PageLink({ to, children }: { to: string; children: ReactNode }) {
  return (
    <Anchor component={Link} to={to} inherit>
      {children}
    </Anchor>
  );
}

export function EntityLink({ entity }: { entity: EntityNameFragment }) {
  return <PageLink to={`/entities/${entity.id}`}>{nameOf(entity)}</PageLink>;
}

/** For an address that a producer or a person gave. */
export function OutsideLink({ url, children }: { url: string; children: ReactNode }) {
  if (!/^https?:\/\//i.test(url)) return children;
  return (
    <Anchor href={url} target="_blank" rel="noreferrer" inherit>
      {children}
    </Anchor>
  );
}
