import { Button, Code, Stack, Tabs, Text } from "@mantine/core";
import { useState } from "react";
import { useAction } from "../api/useAction";
import { PageLink } from "../common/links";
import { useParameter } from "../common/useAddress";
import { graphql } from "../generated";
import { Copyable } from "../settings/parts/Copyable";
import { TOOLS, type ToolKey } from "./commands";

const CREATE_TOKEN = graphql(`
  mutation StartTokenCreate($name: String!) {
    ingestionTokenCreate(input: { name: $name }) {
      secret
      userErrors {
        message
      }
    }
  }
`);

const KEYS = Object.keys(TOOLS) as ToolKey[];

/** Its token is made on request, so that a mere visit leaves no credential behind. */
function Commands({ tool, url }: { tool: ToolKey; url: string }) {
  const { name, usesTheCommand, snippets } = TOOLS[tool];
  const create = useAction(CREATE_TOKEN);
  const [token, setToken] = useState<string | null>();
  if (!token) {
    return (
      <Stack gap="sm" align="flex-start">
        <Text size="sm">
          The commands carry an ingestion token, which can report but cannot read alerts.
        </Text>
        {tool === "airflow" && (
          <Text size="sm">
            If nothing can be installed in your Airflow, have Tocsin{" "}
            <PageLink to="/settings/sources">poll it</PageLink> instead.
          </Text>
        )}
        <Button
          loading={create.isRunning}
          onClick={async () => setToken((await create.run({ name }))?.secret)}
        >
          Create a token and show the commands
        </Button>
      </Stack>
    );
  }
  return (
    <Stack gap="sm">
      {usesTheCommand && (
        <Text size="sm">
          First install the <Code>tocsin</Code> command where it will run: use{" "}
          <Code>pipx install .</Code> in a checkout of Tocsin, or install a wheel that was built
          from one.
        </Text>
      )}
      {snippets(url, token).map(({ about, ...snippet }) => (
        <Stack key={snippet.label} gap={4}>
          <Text size="sm">{about}</Text>
          <Copyable {...snippet} />
        </Stack>
      ))}
      <Text size="xs" c="dimmed">
        The token is not shown again once you leave this page. It is called “{name}” under{" "}
        <PageLink to="/settings/tokens">Tokens</PageLink>, where you can revoke it.
      </Text>
    </Stack>
  );
}

export function Connection({ url }: { url: string }) {
  const [chosen, choose] = useParameter("tool");
  return (
    <Tabs value={KEYS.find((it) => it === chosen) ?? "dbt"} onChange={choose}>
      <Tabs.List>
        {KEYS.map((tool) => (
          <Tabs.Tab key={tool} value={tool}>
            {TOOLS[tool].name}
          </Tabs.Tab>
        ))}
      </Tabs.List>
      {KEYS.map((tool) => (
        <Tabs.Panel key={tool} value={tool} pt="sm">
          <Commands tool={tool} url={url} />
        </Tabs.Panel>
      ))}
    </Tabs>
  );
}
