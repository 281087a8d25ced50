import { Select, TextInput } from "@mantine/core";
import { fromLocalInput, TIME_ZONE } from "../common/Time";
import { optionsOf } from "../common/words";
import type { HaltDuration, HaltEndInput } from "../generated/graphql";

const LENGTHS: Record<HaltDuration | "UNTIL", string> = {
  HALF_HOUR: "30 minutes",
  HOUR: "1 hour",
  THREE_HOURS: "3 hours",
  DAY: "1 day",
  WEEK: "1 week",
  UNTIL: "Until a time",
};

export interface End {
  length: keyof typeof LENGTHS;
  at: string;
}

export const USUAL_END: End = { length: "HOUR", at: "" };

/** Undefined while the time is missing. */
export function endInput({ length, at }: End): HaltEndInput | undefined {
  if (length !== "UNTIL") return { duration: length };
  const endsAt = fromLocalInput(at);
  return endsAt ? { endsAt } : undefined;
}

export function Until({ end, onChange }: { end: End; onChange: (end: End) => void }) {
  return (
    <>
      <Select
        label="For"
        data={optionsOf(LENGTHS)}
        allowDeselect={false}
        value={end.length}
        onChange={(length) => length && onChange({ ...end, length })}
      />
      {end.length === "UNTIL" && (
        <TextInput
          type="datetime-local"
          label={`Ends (${TIME_ZONE})`}
          value={end.at}
          onChange={(event) => onChange({ ...end, at: event.target.value })}
        />
      )}
    </>
  );
}
