import { Badge, Menu } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { usePages } from "../../api/useData";
import { confirm } from "../../common/confirm";
import { openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { AddButton, PagedRows, RowMenu, TitledRow } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { useParameter } from "../../common/useAddress";
import { humanised, namesOf, some } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsUserFragment } from "../../generated/graphql";
import { useViewer } from "../../session/viewer";
import { invite } from "./invite";
import { UserTokenForm } from "./tokenForms";
import { UPDATE, UserForm } from "./UserForm";

const USERS = graphql(`
  query SettingsUsers($search: String, $after: String) {
    users(search: $search, after: $after) {
      nodes {
        ...SettingsUser
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

function UserRow({ user }: { user: SettingsUserFragment }) {
  const isViewer = useViewer().id === user.id;
  const update = useAction(UPDATE);
  const setActive = (isActive: boolean) => update.run({ id: user.id, input: { isActive } });

  const deactivate = () =>
    confirm({
      title: "Deactivate this user?",
      text: `${user.name} is signed out and their tokens are refused, until you activate them again.`,
      verb: "Deactivate",
      isDangerous: true,
      act: () => setActive(false),
    });

  return (
    <TitledRow
      title={user.name}
      badges={
        <>
          <Badge color={user.role === "ADMIN" ? undefined : "gray"}>{humanised(user.role)}</Badge>
          {isViewer && <Badge color="green">You</Badge>}
          {!user.isActive && <Badge color="red">Deactivated</Badge>}
        </>
      }
      facts={[
        user.email ?? "No email address",
        user.owners.length ? `Acts for ${some(namesOf(user.owners))}` : "Acts for no owner",
        user.isFromProvider ? "Single sign-on" : !user.hasPassword && "No password yet",
      ]}
      actions={
        <RowMenu name={user.name}>
          <Menu.Item
            onClick={() => openForm("Edit user", <UserForm user={user} isViewer={isViewer} />)}
          >
            Edit
          </Menu.Item>
          {user.isActive ? (
            <>
              {!user.isFromProvider && (
                <Menu.Item onClick={() => invite(user)}>
                  {user.hasPassword ? "Password reset link" : "Invitation link"}
                </Menu.Item>
              )}
              <Menu.Item
                onClick={() => openForm("New personal token", <UserTokenForm user={user} />)}
              >
                New personal token
              </Menu.Item>
              {!isViewer && (
                <Menu.Item c="var(--mantine-color-error)" onClick={deactivate}>
                  Deactivate
                </Menu.Item>
              )}
            </>
          ) : (
            <Menu.Item onClick={() => setActive(true)}>Activate</Menu.Item>
          )}
        </RowMenu>
      }
    />
  );
}

export function Users() {
  const [search] = useParameter("q");
  const users = usePages(USERS, { search }, (it) => it.users);
  return (
    <Section
      title="Users"
      about="Who signs in. The owners that a user acts for decide what is theirs in the queue."
      actions={<AddButton onClick={() => openForm("New user", <UserForm />)}>New user</AddButton>}
    >
      <SearchBox label="Search users" />
      <PagedRows of={users} isFiltered={!!search} empty={null}>
        {(user) => <UserRow key={user.id} user={user} />}
      </PagedRows>
    </Section>
  );
}
