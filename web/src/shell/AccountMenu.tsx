import { Avatar, Menu, Modal, UnstyledButton, useMantineColorScheme } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { IconCheck, IconKey, IconLogout } from "@tabler/icons-react";
import { post, refusalIn } from "../api/requests";
import { announce, announceRefusals } from "../api/useAction";
import { humanised } from "../common/words";
import { PasswordForm } from "../session/PasswordForm";
import { useViewer } from "../session/viewer";

const SCHEMES = { auto: "As the system", light: "Light", dark: "Dark" } as const;

async function signOut() {
  const reply = await post("/auth/sign-out");
  if (reply.ok) location.assign("/");
  else announceRefusals([{ message: await refusalIn(reply) }]);
}

export function AccountMenu() {
  const viewer = useViewer();
  const { colorScheme, setColorScheme } = useMantineColorScheme();
  const [isOpen, form] = useDisclosure();
  const passwordLabel = viewer.hasPassword ? "Change password" : "Set a password";

  function passwordSaved() {
    form.close();
    announce("Your password is saved, and your other browsers are signed out.");
  }

  return (
    <>
      <Menu position="bottom-end" width={220}>
        <Menu.Target>
          <UnstyledButton aria-label={`Account of ${viewer.name}`}>
            <Avatar color="indigo" size={32} />
          </UnstyledButton>
        </Menu.Target>
        <Menu.Dropdown>
          <Menu.Label>
            {viewer.name} · {humanised(viewer.role)}
          </Menu.Label>
          {viewer.canSetPassword && (
            <Menu.Item leftSection={<IconKey size={16} />} onClick={form.open}>
              {passwordLabel}
            </Menu.Item>
          )}
          <Menu.Item leftSection={<IconLogout size={16} />} onClick={signOut}>
            Sign out
          </Menu.Item>
          <Menu.Divider />
          <Menu.Label>Theme</Menu.Label>
          {(["auto", "light", "dark"] as const).map((each) => (
            <Menu.Item
              key={each}
              rightSection={each === colorScheme && <IconCheck size={16} aria-label="Chosen" />}
              onClick={() => setColorScheme(each)}
            >
              {SCHEMES[each]}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <Modal opened={isOpen} onClose={form.close} title={passwordLabel}>
        <PasswordForm onDone={passwordSaved} />
      </Modal>
    </>
  );
}
