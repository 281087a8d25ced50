import { Box, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";

interface Props {
  title: string;
  /** Beneath the title. */
  about?: ReactNode;
  actions?: ReactNode;
  children: ReactNode;
}

function Heading({ order, title, about, actions }: Omit<Props, "children"> & { order: 1 | 2 }) {
  return (
    <Group justify="space-between" align="flex-start" gap="sm">
      <Box flex={order === 1 || about ? "1 1 16rem" : "1 1 auto"} miw={0}>
        <Title order={order}>{title}</Title>
        {about && (
          <Text component="div" c="dimmed" size="sm" mt={order === 1 ? 4 : 0}>
            {about}
          </Text>
        )}
      </Box>
      {actions && <Group gap="xs">{actions}</Group>}
    </Group>
  );
}

export function Page({ children, ...heading }: Props) {
  useDocumentTitle(`${heading.title} · Tocsin`);
  return (
    <Stack maw={1280} mx="auto" p={{ base: "sm", sm: "lg" }} gap="md">
      <Heading order={1} {...heading} />
      {children}
    </Stack>
  );
}

export function Section({ children, ...heading }: Props) {
  return (
    <Paper component="section" aria-label={heading.title} withBorder p="md" miw={0}>
      <Stack gap="sm">
        <Heading order={2} {...heading} />
        {children}
      </Stack>
    </Paper>
  );
}
