import { NumberInput, SimpleGrid, Stack, Switch } from "@mantine/core";
import { announce, useAction } from "../../api/useAction";
import { Form } from "../../common/forms";
import { useDraft, type Typed } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsDetectionFragment } from "../../generated/graphql";
import { UPDATE } from "./AddressForm";

graphql(`
  fragment SettingsDetection on Settings {
    resolvesAnomalies
    sourceFailureThreshold
    watchesDuration
    watchesOverdue
    durationDeviations
    overdueMarginPercent
  }
`);

type Draft = {
  [Key in keyof SettingsDetectionFragment]: SettingsDetectionFragment[Key] extends number
    ? Typed
    : SettingsDetectionFragment[Key];
};

const NUMBER = {
  required: true,
  withAsterisk: false,
  hideControls: true,
  allowNegative: false,
  styles: { wrapper: { maxWidth: 120 } },
};

export function DetectionForm({ settings }: { settings: SettingsDetectionFragment }) {
  const update = useAction(UPDATE, { isInForm: true });
  const form = useDraft<Draft>(settings, update);
  const changes = Object.entries(form.edits)
    .map(([key, value]) => [key, typeof value === "string" ? Number(value) : value] as const)
    .filter(([key, value]) => value !== settings[key as keyof Draft]);

  async function save() {
    if (!(await update.run({ input: Object.fromEntries(changes) }))) return;
    announce("The settings are saved.");
  }

  return (
    <Form of={form} verb="Save settings" onSubmit={save} isInline isDisabled={!changes.length}>
      <SimpleGrid cols={{ base: 1, md: 2 }} spacing="lg">
        <Stack gap="sm">
          <Switch
            label="Watch for overdue jobs"
            description="Top-level jobs that someone follows or owns."
            {...form.flag("watchesOverdue")}
          />
          <NumberInput
            label="Margin, in percent"
            description="Added to a job's cadence before it is overdue."
            max={1_000}
            {...NUMBER}
            {...form.value("overdueMarginPercent")}
          />
        </Stack>
        <Stack gap="sm">
          <Switch
            label="Watch for unusual durations"
            description="Top-level jobs that someone follows or owns."
            {...form.flag("watchesDuration")}
          />
          <NumberInput
            label="Standard deviations"
            description="How far from its mean is unusual: 1 to 100, or 0 for never."
            max={100}
            {...NUMBER}
            {...form.value("durationDeviations")}
          />
        </Stack>
        <NumberInput
          label="Failures before a source alerts"
          description="Failed polls or missed heartbeats in a row, or 0 for never."
          allowDecimal={false}
          max={1_000_000}
          {...NUMBER}
          {...form.value("sourceFailureThreshold")}
        />
        <Switch
          label="Resolve anomalies by themselves"
          description="An anomaly's alert closes when its monitor stops firing."
          {...form.flag("resolvesAnomalies")}
        />
      </SimpleGrid>
    </Form>
  );
}
