import { MultiSelect, TagsInput } from "@mantine/core";
import { useState } from "react";
import type { ConditionKind, ConditionOffer } from "../generated/graphql";
import { namesSuites, type Clause } from "./draft";
import classes from "./rules.module.css";
import { useSuggestions } from "./useSuggestions";
import { CONDITIONS, optionName } from "./wording";

interface NamesProps {
  kind: ConditionKind;
  label: string;
  prompt: string;
  value: string[];
  isFocused?: boolean;
  onChange: (names: string[]) => void;
}

/** Any text will do, since a rule may name what has not been reported yet. */
function Names({ kind, label, prompt, value, isFocused, onChange }: NamesProps) {
  const [search, setSearch] = useState<string | null>(null);
  const suggestions = useSuggestions(kind, search);
  return (
    <TagsInput
      aria-label={label}
      autoFocus={isFocused}
      placeholder={value.length ? "or…" : prompt}
      classNames={{ pill: classes.pill }}
      splitChars={[]}
      isDuplicate={(name, names) => names.includes(name)}
      data={suggestions}
      value={value}
      onFocus={() => setSearch((before) => before ?? "")}
      onSearchChange={(text) => setSearch((before) => (before === null && !text ? null : text))}
      onChange={onChange}
    />
  );
}

interface Props {
  offer: ConditionOffer;
  condition: Clause["condition"];
  isFocused: boolean;
  onChange: (condition: Clause["condition"]) => void;
}

export function Values({ offer, condition, isFocused, onChange }: Props) {
  const { kind, values, suiteNames } = condition;
  const setValues = (chosen: string[]) => onChange({ ...condition, values: chosen });
  if (!offer.options.length) {
    return (
      <Names
        kind={kind}
        label={CONDITIONS[kind]}
        prompt="Choose, or type and press Enter"
        value={values}
        isFocused={isFocused}
        onChange={setValues}
      />
    );
  }
  // A value that was chosen for another source stays in sight, so that it can be removed.
  const options = [...new Set([...offer.options, ...values])];
  return (
    <>
      <MultiSelect
        aria-label={CONDITIONS[kind]}
        autoFocus={isFocused}
        searchable
        placeholder={values.length ? "or…" : "Choose one or more"}
        nothingFoundMessage="None found"
        data={options.map((value) => ({ value, label: optionName(value) }))}
        value={values}
        onChange={setValues}
      />
      {namesSuites(offer) && (
        <Names
          kind={kind}
          label="Suites"
          prompt="In which suites?"
          value={suiteNames}
          onChange={(names) => onChange({ ...condition, suiteNames: names })}
        />
      )}
    </>
  );
}
