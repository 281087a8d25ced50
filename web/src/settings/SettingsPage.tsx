import { Box, Flex, NativeSelect, NavLink, Stack, Text } from "@mantine/core";
import {
  IconAdjustments,
  IconBell,
  IconDatabase,
  IconHistory,
  IconKey,
  IconListCheck,
  IconLock,
  IconMailbox,
  IconSend,
  IconUsers,
  type Icon,
} from "@tabler/icons-react";
import type { ComponentType } from "react";
import { Link, Navigate, useNavigate, useParams } from "react-router";
import { Page } from "../common/Page";
import { Empty, NotFound } from "../common/states";
import { useViewer } from "../session/viewer";
import { AuditTrail } from "./access/AuditTrail";
import { Namespaces } from "./access/Namespaces";
import { Tokens } from "./access/Tokens";
import { Users } from "./access/Users";
import { Channels } from "./channels/Channels";
import { Deliveries } from "./deliveries/Deliveries";
import { MyAlerts } from "./following/MyAlerts";
import { Recipients } from "./following/Recipients";
import { General } from "./general/General";
import { Sources } from "./sources/Sources";

interface Entry {
  path: string;
  label: string;
  icon: Icon;
  Content: ComponentType;
  isForAll?: boolean;
}

const GROUPS: Record<string, Entry[]> = {
  You: [
    { path: "my-alerts", label: "My alerts", icon: IconBell, Content: MyAlerts, isForAll: true },
  ],
  Notifications: [
    { path: "channels", label: "Channels", icon: IconSend, Content: Channels },
    { path: "deliveries", label: "Delivery log", icon: IconListCheck, Content: Deliveries },
    { path: "recipients", label: "Recipients", icon: IconMailbox, Content: Recipients },
  ],
  Access: [
    { path: "users", label: "Users", icon: IconUsers, Content: Users },
    { path: "tokens", label: "Tokens", icon: IconKey, Content: Tokens, isForAll: true },
    { path: "namespaces", label: "Namespaces", icon: IconLock, Content: Namespaces },
    { path: "audit", label: "Audit trail", icon: IconHistory, Content: AuditTrail },
  ],
  Installation: [
    { path: "sources", label: "Sources", icon: IconDatabase, Content: Sources },
    { path: "general", label: "General", icon: IconAdjustments, Content: General },
  ],
};
const ENTRIES = Object.values(GROUPS).flat();

function Navigation({ current }: { current: Entry }) {
  const { isAdmin } = useViewer();
  const navigate = useNavigate();
  const offered = ENTRIES.filter((it) => isAdmin || it.isForAll);
  const link = ({ path, label, icon: Shown }: Entry) => (
    <NavLink
      key={path}
      component={Link}
      to={`/settings/${path}`}
      label={label}
      leftSection={<Shown size={16} aria-hidden />}
      aria-current={path === current.path ? "page" : undefined}
      // The darker shade leaves the label too little contrast.
      style={{ "--nl-hover": "var(--nl-bg)" }}
      bdrs="md"
      py={6}
    />
  );
  return (
    <nav aria-label="Settings">
      <NativeSelect
        hiddenFrom="sm"
        aria-label="Section"
        data={offered.map(({ path, label }) => ({ value: path, label }))}
        value={current.path}
        onChange={(event) => navigate(`/settings/${event.target.value}`)}
      />
      <Stack visibleFrom="sm" w={190} gap={isAdmin ? "sm" : 0} pos="sticky" top={68}>
        {isAdmin
          ? Object.entries(GROUPS).map(([name, entries]) => (
              <Box key={name}>
                <Text size="xs" fw={600} c="dimmed" px="sm" mb={2}>
                  {name}
                </Text>
                {entries.map(link)}
              </Box>
            ))
          : offered.map(link)}
      </Stack>
    </nav>
  );
}

export default function SettingsPage() {
  const { isAdmin } = useViewer();
  const { section } = useParams();
  if (!section) return <Navigate to={`/settings/${isAdmin ? "channels" : "my-alerts"}`} replace />;
  const current = ENTRIES.find((it) => it.path === section);
  if (!current) return <NotFound />;
  return (
    <Page title="Settings">
      <Flex direction={{ base: "column", sm: "row" }} gap="md">
        <Navigation current={current} />
        <Stack flex={1} miw={0}>
          {isAdmin || current.isForAll ? (
            <current.Content />
          ) : (
            <Empty icon={IconLock} title="This section is for admins">
              Ask one of them to make the change.
            </Empty>
          )}
        </Stack>
      </Flex>
    </Page>
  );
}
