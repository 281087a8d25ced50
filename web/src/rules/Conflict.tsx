import { Alert, Badge, Button, Group, Paper, Stack, Text } from "@mantine/core";
import { IconGitCompare } from "@tabler/icons-react";
import type { RuleFieldsFragment } from "../generated/graphql";
import type { SourceOffer } from "./draft";
import classes from "./rules.module.css";
import { RuleSummary } from "./RuleSummary";
import { sourceName } from "./wording";

interface Props {
  theirs: RuleFieldsFragment;
  offers: SourceOffer[];
  onSettle: (takesTheirs: boolean) => void;
}

export function Conflict({ theirs, offers, onSettle }: Props) {
  return (
    <Alert
      color="yellow"
      className={classes.warning}
      icon={<IconGitCompare />}
      title="This rule was changed while you were editing it"
      styles={{ body: { minWidth: 0 } }}
    >
      <Stack gap="sm">
        <Text size="sm">Your draft has not been saved. The rule now reads:</Text>
        <Paper withBorder p="sm">
          <Group gap="4px 8px" mb={6}>
            <Text size="sm" fw={600}>
              {theirs.name}
            </Text>
            <Badge color="gray">{sourceName(theirs.source)}</Badge>
            {!theirs.isEnabled && <Badge color="yellow">Off</Badge>}
          </Group>
          <RuleSummary rule={theirs} offers={offers} />
        </Paper>
        <Group gap="xs">
          <Button variant="default" size="xs" onClick={() => onSettle(true)}>
            Discard my draft
          </Button>
          <Button variant="default" size="xs" onClick={() => onSettle(false)}>
            Keep my draft, to replace this
          </Button>
        </Group>
      </Stack>
    </Alert>
  );
}
