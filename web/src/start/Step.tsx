import { Box, Group, Paper, Stack, Text, ThemeIcon, Title } from "@mantine/core";
import { IconCheck } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface Props {
  number: number;
  title: string;
  about: string;
  isDone: boolean;
  children: ReactNode;
}

export function Step({ number, title, about, isDone, children }: Props) {
  return (
    <Paper component="section" aria-label={title} withBorder p="md">
      <Group gap="sm" wrap="nowrap" align="flex-start">
        <ThemeIcon
          variant="light"
          color={isDone ? "green" : undefined}
          radius="xl"
          size={28}
          fw={650}
        >
          {isDone ? <IconCheck size={18} role="img" aria-label="Done" /> : number}
        </ThemeIcon>
        <Box miw={0} pt={2}>
          <Title order={2}>{title}</Title>
          <Text c="dimmed" size="sm">
            {about}
          </Text>
        </Box>
      </Group>
      <Stack gap="sm" mt="sm" pl={{ xs: 40 }}>
        {children}
      </Stack>
    </Paper>
  );
}
