import { Checkbox, Radio, Stack, TextInput } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { closeForm, Form } from "../../common/forms";
import { useDraft } from "../../common/useDraft";
import { humanised, namesOf, optionsOf } from "../../common/words";
import { graphql } from "../../generated";
import type { Role, SettingsUserFragment } from "../../generated/graphql";
import { OwnerNames } from "../parts/OwnerNames";
import { Warning } from "../parts/warnings";
import { invite } from "./invite";

graphql(`
  fragment SettingsUser on User {
    id
    name
    role
    email
    isActive
    hasPassword
    isFromProvider
    owners {
      name
    }
  }
`);

const CREATE = graphql(`
  mutation SettingsUserCreate($input: UserCreateInput!) {
    userCreate(input: $input) {
      user {
        id
        name
      }
      userErrors {
        field
        message
      }
    }
  }
`);

export const UPDATE = graphql(`
  mutation SettingsUserUpdate($id: ID!, $input: UserUpdateInput!) {
    userUpdate(id: $id, input: $input) {
      userErrors {
        field
        message
      }
    }
  }
`);

const POWERS: Record<Role, string> = {
  VIEWER: "Reads, and works on the alerts of what they own.",
  EDITOR: "Works on every alert and entity that they see.",
  ADMIN: "Sees everything, and manages users, channels and settings.",
};

export function UserForm({ user, isViewer }: { user?: SettingsUserFragment; isViewer?: boolean }) {
  const create = useAction(CREATE, { isInForm: true });
  const update = useAction(UPDATE, { isInForm: true });
  const form = useDraft(
    {
      name: user?.name ?? "",
      email: user?.email ?? "",
      role: user?.role ?? "EDITOR",
      ownerNames: namesOf(user?.owners ?? []),
      isInvited: true,
    },
    user ? update : create,
  );

  async function save() {
    const { isInvited, ...given } = form.draft;
    const input = { ...given, email: given.email || null };
    if (user) {
      const touched = Object.entries(input).filter(([key]) => key in form.edits);
      if (await update.run({ id: user.id, input: Object.fromEntries(touched) })) closeForm();
    } else {
      const created = (await create.run({ input }))?.user;
      if (created) closeForm();
      if (created && isInvited) await invite(created);
    }
  }

  return (
    <Form of={form} verb={user ? "Save" : "Add user"} onSubmit={save}>
      <TextInput label="Name" required data-autofocus {...form.text("name")} />
      <TextInput
        label="Email"
        description="Where their alerts are mailed."
        inputMode="email"
        {...form.text("email")}
      />
      <OwnerNames
        label="Acts for"
        description="The owners, people or teams, whose entities are theirs."
        {...form.value("ownerNames")}
      />
      <Radio.Group
        label="Role"
        description={user?.isFromProvider && "Their groups at the identity provider give it."}
        {...form.value("role")}
      >
        <Stack gap="xs" mt={6}>
          {optionsOf(POWERS).map(({ value, label }) => (
            <Radio
              key={value}
              value={value}
              label={humanised(value)}
              description={label}
              disabled={user?.isFromProvider}
            />
          ))}
        </Stack>
      </Radio.Group>
      {isViewer && form.draft.role !== "ADMIN" && (
        <Warning>This is your own user. Only another admin can make you an admin again.</Warning>
      )}
      {!user && <Checkbox label="Make an invitation link" mt={4} {...form.flag("isInvited")} />}
    </Form>
  );
}
