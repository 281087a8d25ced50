import { Fieldset, NumberInput, Select, Stack, TextInput } from "@mantine/core";
import { useAction } from "../api/useAction";
import { finishForm, Form } from "../common/forms";
import { Fact, Facts, joined } from "../common/layout";
import { TIME_ZONE } from "../common/Time";
import { numberIn, useDraft, useSeen } from "../common/useDraft";
import { counted, duration, number, optionsOf } from "../common/words";
import { graphql } from "../generated";
import type { WatchFragment } from "../generated/graphql";

graphql(`
  fragment Watch on JobWatch {
    isDurationWatched
    isOverdueWatched
    watchesDuration
    watchesOverdue
    deviations
    marginPercent
    cadenceSeconds
    cron
    timeZone
  }
`);

const SET = graphql(`
  mutation WatchSave($entityId: ID!, $input: JobWatchInput!) {
    jobWatchSet(entityId: $entityId, input: $input) {
      userErrors {
        message
      }
    }
  }
`);

const DURATION = { usual: "As Tocsin's settings say", on: "Watched", off: "Not watched" };
const OVERDUE = {
  usual: DURATION.usual,
  on: "By its history",
  cron: "By a cron schedule",
  cadence: "A fixed time after a success",
  off: DURATION.off,
};

function modeOf(isSet: boolean | null | undefined, tuning: number | null | undefined) {
  if (isSet === false) return "off";
  return isSet || tuning != null ? "on" : "usual";
}

export function WatchFacts({ watch }: { watch: WatchFragment }) {
  const { cron, cadenceSeconds, marginPercent, deviations } = watch;
  const rule = cron
    ? `By the schedule ${cron} (${watch.timeZone ?? "UTC"})`
    : cadenceSeconds
      ? `${duration(cadenceSeconds)} after a success`
      : OVERDUE.on;
  const margin = marginPercent != null && `${number(marginPercent)}% margin`;
  return (
    <Facts>
      <Fact name="Overdue">{watch.isOverdueWatched ? joined([rule, margin]) : OVERDUE.off}</Fact>
      <Fact name="Duration">
        {watch.isDurationWatched
          ? joined([DURATION.on, deviations && counted(deviations, "standard deviation")])
          : DURATION.off}
      </Fact>
    </Facts>
  );
}

function draftOf(watch: WatchFragment) {
  const mode = modeOf(watch.watchesOverdue, watch.marginPercent);
  const schedule = watch.cron ? "cron" : watch.cadenceSeconds ? "cadence" : null;
  return {
    overdue: ((mode !== "off" && schedule) || mode) as keyof typeof OVERDUE,
    length: (watch.deviations === 0
      ? "off"
      : modeOf(watch.watchesDuration, watch.deviations)) as keyof typeof DURATION,
    cron: watch.cron ?? "",
    timeZone: watch.timeZone ?? (watch.cron ? "UTC" : TIME_ZONE),
    minutes: (watch.cadenceSeconds ? watch.cadenceSeconds / 60 : "") as number | string,
    margin: (watch.marginPercent ?? "") as number | string,
    deviations: (watch.deviations || "") as number | string,
  };
}

export function WatchForm({ entityId, watch }: { entityId: string; watch: WatchFragment }) {
  const { draft: values, set } = useDraft(draftOf(watch));
  const seen = useSeen(JSON.stringify(draftOf(watch)));
  const save = useAction(SET, { isInForm: true });
  const { overdue, length } = values;
  const hasMargin = overdue === "on" || overdue === "cron";
  const seconds = Math.round((numberIn(values.minutes) ?? 0) * 60);

  async function submit() {
    const input = {
      watchesOverdue: overdue === "usual" ? null : overdue !== "off",
      watchesDuration: length === "usual" ? null : length !== "off",
      cron: overdue === "cron" ? values.cron.trim() : null,
      timeZone: overdue === "cron" ? values.timeZone : null,
      cadenceSeconds: overdue === "cadence" ? seconds : null,
      marginPercent: hasMargin ? numberIn(values.margin) : null,
      deviations: length === "on" ? numberIn(values.deviations) : null,
    };
    if (await save.run({ entityId, input })) finishForm("The watch is saved.");
  }

  const amount = (field: "minutes" | "margin" | "deviations", label: string, isOptional = true) => (
    <NumberInput
      label={label}
      placeholder={isOptional ? DURATION.usual : undefined}
      allowNegative={false}
      hideControls
      value={values[field]}
      onChange={(value) => set({ [field]: value })}
    />
  );
  return (
    <Form
      verb="Save"
      onSubmit={submit}
      of={save}
      isDisabled={overdue === "cron" ? !values.cron.trim() : overdue === "cadence" && !seconds}
      conflict={{ ...seen, now: <WatchFacts watch={watch} /> }}
    >
      <Fieldset legend="Late runs">
        <Stack gap="xs">
          <Select
            label="Overdue"
            data={optionsOf(OVERDUE)}
            value={overdue}
            onChange={(mode) => mode && set({ overdue: mode })}
          />
          {overdue === "cron" && (
            <>
              <TextInput
                label="Cron schedule of its starts"
                placeholder="0 3 * * 1-5"
                value={values.cron}
                onChange={(event) => set({ cron: event.target.value })}
              />
              <Select
                label="Time zone"
                searchable
                data={[...new Set([values.timeZone, "UTC", ...Intl.supportedValuesOf("timeZone")])]}
                limit={50}
                value={values.timeZone}
                onChange={(timeZone) => timeZone && set({ timeZone })}
              />
            </>
          )}
          {overdue === "cadence" && amount("minutes", "Minutes after a success", false)}
          {hasMargin && amount("margin", "Margin (%)")}
        </Stack>
      </Fieldset>
      <Fieldset legend="Slow or fast runs">
        <Stack gap="xs">
          <Select
            label="Duration"
            data={optionsOf(DURATION)}
            value={length}
            onChange={(mode) => mode && set({ length: mode })}
          />
          {length === "on" && amount("deviations", "Standard deviations from the mean")}
        </Stack>
      </Fieldset>
    </Form>
  );
}
