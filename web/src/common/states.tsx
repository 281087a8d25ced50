import { Alert, Button, Center, Loader, Stack, Text, ThemeIcon } from "@mantine/core";
import { IconAlertCircle, IconSearchOff, type Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { refresh } from "../api/client";
import type { Refusal } from "../api/requests";
import type { Loaded, Pages } from "../api/useData";
import { Page } from "./Page";

export function Loading() {
  return (
    <Center p="xl" role="status" aria-label="Loading">
      <Loader size="sm" />
    </Center>
  );
}

export function Problem({ message, retry = refresh }: { message: string; retry?: () => void }) {
  return (
    <Alert color="red" icon={<IconAlertCircle />}>
      {message}
      <Button variant="default" size="compact-sm" ml="sm" onClick={retry}>
        Try again
      </Button>
    </Alert>
  );
}

export function Refusals({ refusals }: { refusals: Refusal[] }) {
  return refusals.length ? (
    <Alert color="red" icon={<IconAlertCircle />} py="xs">
      {refusals.map((each, n) => (
        <div key={n}>{each.message}</div>
      ))}
    </Alert>
  ) : null;
}

interface EmptyProps {
  icon: Icon;
  title: string;
  children?: ReactNode;
  action?: ReactNode;
}

export function Empty({ icon: Shown, title, children, action }: EmptyProps) {
  return (
    <Stack align="center" gap={6} py={48} px="md" ta="center">
      <ThemeIcon variant="light" color="gray" size={44} radius="xl" mb={6}>
        <Shown size={24} aria-hidden />
      </ThemeIcon>
      <Text fw={600}>{title}</Text>
      <Text c="dimmed" size="sm" maw={420} mb={6}>
        {children}
      </Text>
      {action}
    </Stack>
  );
}

export function NotFound() {
  return (
    <Page title="Not found">
      <Empty icon={IconSearchOff} title="There is nothing here">
        It may have aged out, or be in a namespace that you cannot see.
      </Empty>
    </Page>
  );
}

/** Shows the data once there is any, and keeps it through a failed refresh. */
export function Await<T>({ of, children }: { of: Loaded<T>; children: (data: T) => ReactNode }) {
  if (of.data !== undefined) return children(of.data);
  return of.problem ? <Problem message={of.problem} /> : <Loading />;
}

export function LoadMore({ of }: { of: Pages<unknown> }) {
  return of.loadMore ? (
    <Center pt="sm">
      <Button variant="default" size="xs" loading={of.isLoading} onClick={of.loadMore}>
        Show more
      </Button>
    </Center>
  ) : null;
}
