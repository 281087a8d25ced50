import { Center, Group, Paper, Stack, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import bell from "../shell/bell.svg";

/** The frame of the pages that come before the console. */
export function Entrance({ title, children }: { title: string; children: ReactNode }) {
  useDocumentTitle(title.includes("Tocsin") ? title : `${title} · Tocsin`);
  return (
    <Center component="main" mih="100dvh" p="md">
      <Paper withBorder shadow="xs" p="xl" w={400}>
        <Stack>
          <Group gap="sm" wrap="nowrap">
            <img src={bell} alt="" width={32} height={32} />
            <Title order={1}>{title}</Title>
          </Group>
          {children}
        </Stack>
      </Paper>
    </Center>
  );
}
