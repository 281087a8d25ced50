import { ActionIcon, Badge, Button, Group, Paper, Stack, Switch, Text, Title } from "@mantine/core";
import { IconPlus, IconRoute, IconSearchOff, IconTrash } from "@tabler/icons-react";
import { Link } from "react-router";
import { useAction } from "../api/useAction";
import { useData, usePages } from "../api/useData";
import { PageLink } from "../common/links";
import { Page } from "../common/Page";
import { SearchBox } from "../common/SearchBox";
import { Await, Empty, LoadMore } from "../common/states";
import { useParameter } from "../common/useAddress";
import type { RuleFieldsFragment } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { deleteRule } from "./deleteRule";
import { OFFERS, RULES, UPDATE } from "./documents";
import type { SourceOffer } from "./draft";
import { RuleSummary } from "./RuleSummary";
import { Warnings } from "./Warnings";
import { sourceName } from "./wording";
import classes from "./rules.module.css";

function Row({ rule, offers }: { rule: RuleFieldsFragment; offers: SourceOffer[] }) {
  const viewer = useViewer();
  const update = useAction(UPDATE);
  const toggle = () =>
    update.run({
      id: rule.id,
      input: { expectedVersion: rule.version, isEnabled: !rule.isEnabled },
    });
  return (
    <Group component="li" p="md" align="flex-start" wrap="nowrap" gap="sm">
      <Switch
        aria-label={`Enable ${rule.name}`}
        checked={rule.isEnabled}
        disabled={!viewer.isEditor && !rule.isEnabled}
        onChange={() => update.isRunning || void toggle()}
      />
      <Stack gap={6} flex={1} miw={0}>
        <Group gap="4px 8px">
          <Title order={2} size="h3" style={{ overflowWrap: "anywhere" }}>
            {viewer.isEditor ? (
              <PageLink to={`/rules/${rule.id}`}>{rule.name}</PageLink>
            ) : (
              rule.name
            )}
          </Title>
          <Badge color="gray">{sourceName(rule.source)}</Badge>
          {!rule.isEnabled && <Badge color="yellow">Off</Badge>}
          {rule.author && rule.author.id !== viewer.id && (
            <Text size="xs" c="dimmed">
              by {rule.author.name}
            </Text>
          )}
        </Group>
        <RuleSummary rule={rule} offers={offers} />
        <Warnings of={rule.warnings} />
      </Stack>
      <ActionIcon
        variant="subtle"
        color="gray"
        aria-label={`Delete ${rule.name}`}
        onClick={() => deleteRule(rule)}
      >
        <IconTrash size={16} />
      </ActionIcon>
    </Group>
  );
}

export default function RulesPage() {
  const { isAdmin, isEditor } = useViewer();
  const [search] = useParameter("q");
  const rules = usePages(RULES, { search }, (it) => it.rules);
  const offers = useData(OFFERS, {});
  const newRule = isEditor && (
    <Button component={Link} to="/rules/new" leftSection={<IconPlus size={16} />}>
      New rule
    </Button>
  );
  const hasNone = rules.data?.length === 0 && !search && !rules.isLoading;
  const empty = search ? (
    <Empty icon={IconSearchOff} title="No rule has such a name" />
  ) : (
    <Empty icon={IconRoute} title="No rules yet" action={newRule}>
      Alerts already go to default channels, owners’ channels and recipients. A rule is for anything
      else, such as a job’s third failure in a row or a weekly digest of schema changes.
      {!isEditor && " Editors and admins make them."}
    </Empty>
  );
  return (
    <Page
      title="Rules"
      about={`Send the events that you choose to channels and people. ${isAdmin ? "As an admin, you see everyone’s rules." : "You see your own rules."}`}
      actions={!hasNone && newRule}
    >
      {!hasNone && <SearchBox label="Search rules" size="sm" maw={360} />}
      <Paper withBorder>
        <Await of={offers}>
          {({ ruleSources }) => (
            <Await of={rules}>
              {(found) =>
                found.length ? (
                  <ul className={classes.list} aria-label="Rules">
                    {found.map((rule) => (
                      <Row key={rule.id} rule={rule} offers={ruleSources} />
                    ))}
                  </ul>
                ) : (
                  empty
                )
              }
            </Await>
          )}
        </Await>
      </Paper>
      <LoadMore of={rules} />
    </Page>
  );
}
