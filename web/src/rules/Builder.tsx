import { Button, Select, Stack, Switch, Text, TextInput } from "@mantine/core";
import { useState, type KeyboardEvent, type SubmitEvent } from "react";
import { Link, useNavigate } from "react-router";
import type { Refusal } from "../api/requests";
import { announce, mutate } from "../api/useAction";
import { Page, Section } from "../common/Page";
import { Refusals } from "../common/states";
import type { RuleFieldsFragment, RulesOffersQuery } from "../generated/graphql";
import { Backtest } from "./Backtest";
import { Clauses } from "./Clauses";
import { Conflict } from "./Conflict";
import { deleteRule } from "./deleteRule";
import { Destinations } from "./Destinations";
import { CREATE, UPDATE } from "./documents";
import { draftOf, gapIn, inputOf, NEW_DRAFT, type Draft, type SourceOffer } from "./draft";
import classes from "./rules.module.css";
import { Digest, Repetition } from "./Timing";
import { useAskingBeforeLeaving } from "./useAskingBeforeLeaving";
import { inBuildersWords, sourceName } from "./wording";

interface Props {
  offers: RulesOffersQuery;
  /** As it is on the server now. */
  rule?: RuleFieldsFragment;
}

export function Builder({ offers, rule }: Props) {
  const navigate = useNavigate();
  const [saved, setSaved] = useState(() => (rule ? draftOf(rule) : NEW_DRAFT));
  const [draft, setDraft] = useState(saved);
  useAskingBeforeLeaving(JSON.stringify(draft) !== JSON.stringify(saved));
  const [versionRead, setVersionRead] = useState(rule?.version ?? 0);
  const [refusals, setRefusals] = useState<Refusal[]>([]);
  const [isSaving, setIsSaving] = useState(false);
  const offer = offers.ruleSources.find((each) => each.source === draft.source) as SourceOffer;
  const isBehind = rule !== undefined && rule.version !== versionRead && !isSaving;
  const leave = () => void navigate("/rules");
  const described = (source: string) =>
    offers.sources?.enumValues?.find((each) => each.name === source)?.description;

  function change(changes: Partial<Draft>) {
    setDraft((before) => ({ ...before, ...changes }));
    setRefusals([]);
  }

  async function save(event: SubmitEvent) {
    event.preventDefault();
    const gap = gapIn(draft, offer);
    if (gap) return setRefusals([{ message: gap }]);
    setIsSaving(true);
    const input = inputOf(draft, offer);
    const outcome = rule
      ? await mutate(UPDATE, { id: rule.id, input: { ...input, expectedVersion: versionRead } })
      : await mutate(CREATE, { input });
    if (outcome.refusals.length) {
      setIsSaving(false);
      // The refresh that follows brings the other version, and Conflict shows it.
      return setRefusals(outcome.refusals.filter((each) => each.code !== "STALE_VERSION"));
    }
    announce("Saved the rule.");
    leave();
  }

  return (
    <Page
      title={rule?.name ?? "New rule"}
      about={rule?.author && `Made by ${rule.author.name}`}
      actions={
        <>
          {rule && (
            <Button variant="default" onClick={() => deleteRule(rule, leave)}>
              Delete
            </Button>
          )}
          <Button variant="default" component={Link} to="/rules">
            Cancel
          </Button>
          <Button type="submit" form="rule" loading={isSaving} disabled={isBehind}>
            Save rule
          </Button>
        </>
      }
    >
      <Refusals
        refusals={refusals.map((it) => ({ message: inBuildersWords(it.message, offer) }))}
      />
      {isBehind && (
        <Conflict
          theirs={rule}
          offers={offers.ruleSources}
          onSettle={(takesTheirs) => {
            const theirs = draftOf(rule);
            if (takesTheirs) change(theirs);
            setSaved(theirs);
            setVersionRead(rule.version);
          }}
        />
      )}
      <div className={classes.builder}>
        <form id="rule" onSubmit={save} onKeyDown={keepEnterInItsField}>
          <Stack>
            <Section
              title="Rule"
              actions={
                <Switch
                  label="Enabled"
                  checked={draft.isEnabled}
                  onChange={(e) => change({ isEnabled: e.target.checked })}
                />
              }
            >
              <TextInput
                label="Name"
                required
                withAsterisk={false}
                maxLength={500}
                placeholder="Finance jobs that keep failing"
                value={draft.name}
                error={refusals.some((each) => each.field?.[1] === "name")}
                onChange={(e) => change({ name: e.target.value })}
              />
              <Select
                label="Source"
                description={described(draft.source)}
                inputWrapperOrder={["label", "input", "description"]}
                searchable
                allowDeselect={false}
                maxDropdownHeight={360}
                nothingFoundMessage="None found"
                data={offers.ruleSources.map(({ source }) => ({
                  value: source,
                  label: sourceName(source),
                }))}
                renderOption={({ option }) => (
                  <div>
                    {option.label}
                    <Text size="xs" c="dimmed" aria-hidden>
                      {described(option.value)}
                    </Text>
                  </div>
                )}
                value={draft.source}
                onFocus={(e) => e.target.select()}
                onChange={(source) => source && change({ source })}
              />
            </Section>
            {(offer.triggers.length > 0 || draft.triggers.length > 0) && (
              <Clauses
                part="triggers"
                clauses={draft.triggers}
                offers={offer.triggers}
                onChange={(triggers) => change({ triggers })}
              >
                {offer.hasResults && <Repetition draft={draft} onChange={change} />}
              </Clauses>
            )}
            <Clauses
              part="filters"
              clauses={draft.filters}
              offers={offer.filters}
              onChange={(filters) => change({ filters })}
            />
            <Section
              title="Destinations"
              about="People are told by mail, and only of what they may see."
            >
              <Destinations
                offer={offer}
                value={draft.destinations}
                onChange={(destinations) => change({ destinations })}
              />
              <Digest draft={draft} onChange={change} />
            </Section>
          </Stack>
        </form>
        <div className={classes.beside}>
          <Backtest draft={draft} offer={offer} />
        </div>
      </div>
    </Page>
  );
}

/** Enter adds a value to a list here. Pressed once too often, it must not save a half-made rule. */
function keepEnterInItsField(event: KeyboardEvent) {
  if (event.key === "Enter" && event.target instanceof HTMLInputElement) event.preventDefault();
}
