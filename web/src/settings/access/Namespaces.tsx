import { Badge, Menu, Text, TextInput } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { Link } from "react-router";
import { useAction } from "../../api/useAction";
import { usePages } from "../../api/useData";
import { confirm } from "../../common/confirm";
import { closeForm, Form, openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { AddButton, PagedRows, RowMenu, TitledRow } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { useDraft } from "../../common/useDraft";
import { namesOf, some } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsNamespacesQuery } from "../../generated/graphql";
import { OwnerNames } from "../parts/OwnerNames";

const NAMESPACES = graphql(`
  query SettingsNamespaces($search: String, $after: String) {
    namespaces(search: $search, after: $after) {
      nodes {
        id
        name
        isRestricted
        owners {
          name
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

const CREATE = graphql(`
  mutation SettingsNamespaceCreate($name: String!) {
    namespaceCreate(name: $name) {
      userErrors {
        field
        message
      }
    }
  }
`);

const RESTRICT = graphql(`
  mutation SettingsNamespaceRestrict($id: ID!, $ownerNames: [String!]!) {
    namespaceRestrict(id: $id, ownerNames: $ownerNames) {
      userErrors {
        field
        message
      }
    }
  }
`);

const UNRESTRICT = graphql(`
  mutation SettingsNamespaceUnrestrict($id: ID!) {
    namespaceUnrestrict(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

interface Props {
  namespace: SettingsNamespacesQuery["namespaces"]["nodes"][number];
}

function NamespaceForm() {
  const create = useAction(CREATE, { isInForm: true });
  const form = useDraft({ name: "" }, create);
  const save = async () => (await create.run(form.draft)) && closeForm();
  return (
    <Form of={form} verb="Add namespace" onSubmit={save}>
      <TextInput
        label="Name"
        description="It is open to every user until you restrict it."
        required
        data-autofocus
        {...form.text("name")}
      />
    </Form>
  );
}

function RestrictionForm({ namespace }: Props) {
  const restrict = useAction(RESTRICT, { isInForm: true });
  const form = useDraft({ ownerNames: namesOf(namespace.owners) }, restrict);
  const save = async () => (await restrict.run({ id: namespace.id, ...form.draft })) && closeForm();
  return (
    <Form of={form} verb={namespace.isRestricted ? "Save" : "Restrict"} onSubmit={save}>
      <Text size="sm">
        Only admins, and users who act for these owners, see the entities and alerts in{" "}
        <b>{namespace.name}</b>. A channel hears of them only if it is cleared for it.
      </Text>
      <OwnerNames
        label="Owners"
        description="With none, only admins see it."
        {...form.value("ownerNames")}
      />
    </Form>
  );
}

function NamespaceRow({ namespace }: Props) {
  const { id, name, isRestricted, owners } = namespace;
  const unrestrict = useAction(UNRESTRICT);
  const readers = owners.length ? `admins and ${some(namesOf(owners))}` : "admins only";

  const open = () =>
    confirm({
      title: "Open this namespace to all?",
      text: `Every user will see, and any channel may hear of, the entities and alerts in ${name}.`,
      verb: "Open to all",
      isDangerous: true,
      act: () => unrestrict.run({ id }),
    });

  return (
    <TitledRow
      title={name}
      badges={
        isRestricted && (
          <Badge color="yellow" leftSection={<IconLock size={12} aria-hidden />}>
            Restricted
          </Badge>
        )
      }
      facts={[`Seen by ${isRestricted ? readers : "every user"}`]}
      actions={
        <RowMenu name={name}>
          <Menu.Item
            onClick={() =>
              openForm("Restrict a namespace", <RestrictionForm namespace={namespace} />)
            }
          >
            {isRestricted ? "Change who sees it" : "Restrict"}
          </Menu.Item>
          {isRestricted && <Menu.Item onClick={open}>Open to all</Menu.Item>}
          <Menu.Item component={Link} to={`/alerts?namespace=${id}`}>
            Its alerts
          </Menu.Item>
        </RowMenu>
      }
    />
  );
}

export function Namespaces() {
  const [search] = useParameter("q");
  const namespaces = usePages(NAMESPACES, { search }, (it) => it.namespaces);
  return (
    <Section
      title="Namespaces"
      about="Parts of the catalog. A restricted one is hidden from all but admins and its owners."
      actions={
        <AddButton onClick={() => openForm("New namespace", <NamespaceForm />)}>
          New namespace
        </AddButton>
      }
    >
      <SearchBox label="Search namespaces" />
      <PagedRows
        of={namespaces}
        isFiltered={!!search}
        empty={
          <Empty icon={IconLock} title="No namespaces">
            To keep a source private, add a namespace, restrict it, and move the source into it.
          </Empty>
        }
      >
        {(namespace) => <NamespaceRow key={namespace.id} namespace={namespace} />}
      </PagedRows>
    </Section>
  );
}
