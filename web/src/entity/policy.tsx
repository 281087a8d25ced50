import { Fieldset, MultiSelect, NumberInput, Select, SimpleGrid, Switch } from "@mantine/core";
import { useAction } from "../api/useAction";
import { Fact, Facts } from "../common/layout";
import { useNamed } from "../common/NamedPicker";
import { choiceOf, distinct, useTyped, type Choice } from "../common/pickers";
import { numberIn, useDraft, useSeen } from "../common/useDraft";
import { nameList, number, optionsOf } from "../common/words";
import { graphql } from "../generated";
import type { SuitePolicyFragment, SuiteThreshold } from "../generated/graphql";

graphql(`
  fragment SuitePolicy on SuitePolicy {
    version
    isEnabled
    threshold
    allowedErrorPercent
    channels {
      id
      name
    }
  }
`);

const UPDATE = graphql(`
  mutation SuitePolicySave($suiteId: ID!, $input: SuitePolicyInput!) {
    suitePolicyUpdate(suiteId: $suiteId, input: $input) {
      userErrors {
        code
        message
      }
    }
  }
`);

const THRESHOLDS: Record<SuiteThreshold, string> = {
  FAIL: "Failures only",
  WARN: "Warnings and failures",
  EVERY_RUN: "Every run, also clean ones",
};

export function PolicyFacts({ policy }: { policy: SuitePolicyFragment }) {
  return (
    <Facts>
      <Fact name="Tells of">{policy.isEnabled ? THRESHOLDS[policy.threshold] : "Nothing"}</Fact>
      <Fact name="Allowed errors">{number(policy.allowedErrorPercent)}% of a run</Fact>
      <Fact name="Channels">{nameList(policy.channels) || "Only the default ones"}</Fact>
    </Facts>
  );
}

function inWords({ isEnabled, threshold, allowedErrorPercent, channels }: SuitePolicyFragment) {
  const told = isEnabled ? THRESHOLDS[threshold].toLowerCase() : "turned off";
  const linked = nameList(channels) || "none";
  return `The policy is now: ${told}; ${number(allowedErrorPercent)}% errors allowed; channels: ${linked}.`;
}

function ChannelPicker({
  chosen,
  onChange,
}: {
  chosen: Choice[];
  onChange: (it: Choice[]) => void;
}) {
  const { search, props } = useTyped();
  const found = useNamed("channels", search).map(choiceOf);
  const choices = distinct([...chosen, ...found]);
  return (
    <MultiSelect
      {...props}
      label="Channels"
      description="They hear beside the default ones."
      mt="xs"
      data={choices}
      value={chosen.map((it) => it.value)}
      onChange={(ids) => onChange(choices.filter((it) => ids.includes(it.value)))}
    />
  );
}

/** The part of a suite's notifications form that holds its policy. Without one it is empty. */
export function usePolicyDraft(suiteId: string, policy: SuitePolicyFragment | undefined) {
  const {
    draft: values,
    edits,
    set,
  } = useDraft({
    isEnabled: policy?.isEnabled,
    threshold: policy?.threshold,
    allowed: (policy?.allowedErrorPercent ?? 0) as number | string,
    channels: policy?.channels.map((it) => ({ value: it.id, label: it.name })) ?? [],
  });
  const seen = useSeen(policy?.version ?? 0);
  const update = useAction(UPDATE, { isInForm: true });

  async function save(): Promise<boolean> {
    if (!policy || !Object.keys(edits).length) return true;
    const input = {
      expectedVersion: policy.version,
      isEnabled: values.isEnabled,
      threshold: values.threshold,
      allowedErrorPercent: numberIn(values.allowed) ?? 0,
      channelIds: edits.channels?.map((it) => it.value),
    };
    return !!(await update.run({ suiteId, input }));
  }

  const fields = policy && (
    <Fieldset legend="Suite policy">
      <Switch
        label="Tell people of its runs"
        description="Its alerts open either way."
        checked={values.isEnabled}
        onChange={(event) => set({ isEnabled: event.target.checked })}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="xs" mt="xs">
        <Select
          label="Severity threshold"
          description="A check is told when it gets worse."
          data={optionsOf(THRESHOLDS)}
          allowDeselect={false}
          value={values.threshold}
          onChange={(threshold) => threshold && set({ threshold })}
        />
        <NumberInput
          label="Allowed errors (%)"
          description="A run is quiet up to this share."
          min={0}
          max={100}
          hideControls
          value={values.allowed}
          onChange={(allowed) => set({ allowed })}
        />
      </SimpleGrid>
      <ChannelPicker chosen={values.channels} onChange={(channels) => set({ channels })} />
    </Fieldset>
  );
  return { fields, save, seen, refusals: update.refusals, now: policy && inWords(policy) };
}
