import {
  Button,
  CloseButton,
  Group,
  Menu,
  Paper,
  SegmentedControl,
  Stack,
  Text,
} from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { Fragment, useState, type ReactNode } from "react";
import { Section } from "../common/Page";
import { optionsOf } from "../common/words";
import type { ConditionOffer } from "../generated/graphql";
import { isFlag, newClause, offerFor, type Clause, type Part } from "./draft";
import { Values } from "./Values";
import { CONDITIONS, effectsOf } from "./wording";

const MOST_CLAUSES = 20;
const WORDS = {
  triggers: {
    title: "Triggers",
    noun: "trigger",
    none: "With none, any event of the source fires the rule.",
  },
  filters: { title: "Filters", noun: "filter", none: "With none, nothing is kept out." },
};

interface RowProps {
  label: string;
  clause: Clause;
  offer: ConditionOffer | undefined;
  isNew: boolean;
  onChange: (clause: Clause) => void;
  onRemove: () => void;
}

function Row({ label, clause, offer, isNew, onChange, onRemove }: RowProps) {
  const { kind } = clause.condition;
  return (
    <Paper role="group" aria-label={label} withBorder p="xs" bg="var(--page)">
      <Stack gap={6}>
        <Group gap="xs" wrap="nowrap">
          <Text size="sm" fw={600}>
            {CONDITIONS[kind]}
          </Text>
          {offer && (
            <SegmentedControl
              size="xs"
              flex="none"
              color="indigo"
              aria-label="Include or exclude"
              data={optionsOf(effectsOf(kind, isFlag(offer)))}
              value={clause.effect}
              onChange={(effect) => onChange({ ...clause, effect })}
            />
          )}
          <CloseButton ml="auto" aria-label={`Remove ${label}`} onClick={onRemove} />
        </Group>
        {!offer && (
          <Text size="sm" c="var(--mantine-color-error)">
            This source does not take it.
          </Text>
        )}
        {offer && !isFlag(offer) && (
          <Values
            offer={offer}
            condition={clause.condition}
            isFocused={isNew}
            onChange={(condition) => onChange({ ...clause, condition })}
          />
        )}
      </Stack>
    </Paper>
  );
}

interface Props {
  part: Part;
  clauses: Clause[];
  offers: ConditionOffer[];
  onChange: (clauses: Clause[]) => void;
  children?: ReactNode;
}

export function Clauses({ part, clauses, offers, onChange, children }: Props) {
  const { title, noun, none } = WORDS[part];
  const [addedKey, setAddedKey] = useState<number>();
  const replace = (clause: Clause) =>
    onChange(clauses.map((each) => (each.key === clause.key ? clause : each)));
  const isMixed = new Set(clauses.slice(1).map((each) => each.join)).size > 1;
  const byName = offers.toSorted((a, b) => CONDITIONS[a.kind].localeCompare(CONDITIONS[b.kind]));

  function add(offer: ConditionOffer) {
    const clause = newClause(offer);
    setAddedKey(clause.key);
    onChange([...clauses, clause]);
  }

  const adding = offers.length > 0 && clauses.length < MOST_CLAUSES && (
    <Menu position="bottom-end" returnFocus={false} withInitialFocusPlaceholder={false}>
      <Menu.Target>
        <Button variant="default" size="xs" leftSection={<IconPlus size={14} />}>
          Add {noun}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {byName.map((offer) => (
          <Menu.Item key={offer.kind} py={4} onClick={() => add(offer)}>
            {CONDITIONS[offer.kind]}
          </Menu.Item>
        ))}
      </Menu.Dropdown>
    </Menu>
  );
  const about = clauses.length
    ? isMixed && "They join from the top down: a OR b AND c means (a OR b) AND c."
    : offers.length
      ? none
      : "This source takes none.";
  return (
    <Section title={title} about={about} actions={adding}>
      {clauses.length > 0 && (
        <Stack gap={6}>
          {clauses.map((clause, n) => (
            <Fragment key={clause.key}>
              {n > 0 && (
                <SegmentedControl
                  size="xs"
                  w="fit-content"
                  ml="xs"
                  aria-label={`How ${noun} ${n + 1} joins those above`}
                  data={optionsOf({ AND: "AND", OR: "OR" })}
                  value={clause.join}
                  onChange={(join) => replace({ ...clause, join })}
                />
              )}
              <Row
                label={`${noun} ${n + 1}`}
                clause={clause}
                offer={offerFor(clause, offers)}
                isNew={clause.key === addedKey}
                onChange={replace}
                onRemove={() => onChange(clauses.filter((each) => each !== clause))}
              />
            </Fragment>
          ))}
        </Stack>
      )}
      {children}
    </Section>
  );
}
