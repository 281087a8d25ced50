import { Badge, Button, Code, Group, Text } from "@mantine/core";
import { openForm } from "../common/forms";
import { Fact, Facts, joined, Verbatim } from "../common/layout";
import { EntityLink, OutsideLink } from "../common/links";
import { Section } from "../common/Page";
import { counted, nameList, number, SEVERITIES } from "../common/words";
import type { EntityNameFragment, EntityPageFragment } from "../generated/graphql";
import { DetailsForm } from "./DetailsForm";
import { WithEntity } from "./WithEntity";

export function EditButton({ what, onClick }: { what: string; onClick: () => void }) {
  return (
    <Button variant="default" size="compact-sm" aria-label={`Edit ${what}`} onClick={onClick}>
      Edit
    </Button>
  );
}

function linksTo(entities: EntityNameFragment[], count = entities.length) {
  const rest = count - entities.length;
  const links = entities.map((it) => <EntityLink entity={it} />);
  return joined([...links, rest && counted(rest, "other")], ", ");
}

export function About({ entity }: { entity: EntityPageFragment }) {
  const { shape, parent, groups, runbookUrl } = entity;
  const form = <WithEntity id={entity.id}>{(it) => <DetailsForm entity={it} />}</WithEntity>;
  const edit = <EditButton what="details" onClick={() => openForm("Edit details", form)} />;
  const isParentListed = groups.nodes.some((it) => it.id === parent?.id);
  return (
    <Section title="About" actions={entity.canWork && !entity.deletedAt && edit}>
      {shape?.description && <Text size="sm">{shape.description}</Text>}
      <Facts>
        <Fact name="Owners">{nameList(entity.owners) || "None"}</Fact>
        <Fact name="Tags">
          {entity.tags.length ? (
            <Group gap={4}>
              {entity.tags.map(({ name }) => (
                <Badge key={name} color="gray" title={name}>
                  {name}
                </Badge>
              ))}
            </Group>
          ) : (
            "None"
          )}
        </Fact>
        <Fact name="Runbook">
          {runbookUrl ? <OutsideLink url={runbookUrl}>{runbookUrl}</OutsideLink> : "None"}
        </Fact>
        <Fact name="Severity">{entity.severity && SEVERITIES[entity.severity]}</Fact>
        <Fact name="Checks">{linksTo(entity.datasets)}</Fact>
        <Fact name="Parent">{parent && !isParentListed && linksTo([parent])}</Fact>
        <Fact name="Part of">{linksTo(groups.nodes, groups.totalCount)}</Fact>
        <Fact name="Rows">{shape?.rowCount != null && number(shape.rowCount)}</Fact>
        <Fact name="Links">
          {joined(
            shape?.links.map((it) => <OutsideLink url={it.url}>{it.name}</OutsideLink>) ?? [],
            ", ",
          )}
        </Fact>
        <Fact name="ODDRN">
          <Code>{entity.oddrn}</Code>
        </Fact>
        <Fact name="Aliases">
          {entity.aliases.length > 0 &&
            entity.aliases.map((alias) => (
              <div key={alias}>
                <Code>{alias}</Code>
              </div>
            ))}
        </Fact>
      </Facts>
      {shape?.sql && <Verbatim>{shape.sql}</Verbatim>}
    </Section>
  );
}
