import { AppShell, Burger, Drawer, Group, Stack } from "@mantine/core";
import { useDisclosure } from "@mantine/hooks";
import { Link, NavLink, Outlet, useLocation } from "react-router";
import { AccountMenu } from "./AccountMenu";
import bell from "./bell.svg";
import { ConnectionState } from "./ConnectionState";
import { PageBoundary } from "./PageBoundary";
import { RestoredNotice } from "./RestoredNotice";
import classes from "./Shell.module.css";

const SECTIONS = {
  "/alerts": "Queue",
  "/entities": "Catalog",
  "/activity": "Activity",
  "/maintenance": "Maintenance",
  "/rules": "Rules",
  "/insights": "Insights",
  "/settings": "Settings",
};

export function Shell() {
  const [isOpen, menu] = useDisclosure();
  const links = Object.entries(SECTIONS).map(([path, label]) => (
    <NavLink key={path} to={path} className={classes.link} onClick={menu.close}>
      {label}
    </NavLink>
  ));
  return (
    <AppShell header={{ height: 52 }}>
      <AppShell.Header>
        <Group h="100%" px="md" gap="md" wrap="nowrap">
          <Burger
            opened={isOpen}
            onClick={menu.toggle}
            hiddenFrom="md"
            size="sm"
            aria-label="Menu"
          />
          <Link to="/alerts" className={classes.brand}>
            <img src={bell} alt="" width={24} height={24} />
            Tocsin
          </Link>
          <Group component="nav" aria-label="Sections" gap={2} visibleFrom="md" wrap="nowrap">
            {links}
          </Group>
          <Group ml="auto" gap="sm" wrap="nowrap" miw={0}>
            <ConnectionState />
            <AccountMenu />
          </Group>
        </Group>
      </AppShell.Header>
      <Drawer opened={isOpen} onClose={menu.close} title="Tocsin" size={240}>
        <Stack component="nav" aria-label="Menu" gap={4}>
          {links}
        </Stack>
      </Drawer>
      <AppShell.Main>
        <RestoredNotice />
        <PageBoundary key={useLocation().pathname.split("/")[1]}>
          <Outlet />
        </PageBoundary>
      </AppShell.Main>
    </AppShell>
  );
}
