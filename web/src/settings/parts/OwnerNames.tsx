import { TagsInput, type TagsInputProps } from "@mantine/core";
import { useState } from "react";
import { useNamed } from "../../common/NamedPicker";
import { namesOf } from "../../common/words";

/** By name, so that an owner can be given before anything has reported it. */
export function OwnerNames(props: TagsInputProps) {
  const [search, setSearch] = useState("");
  return (
    <TagsInput
      placeholder={props.value?.length ? undefined : "Choose, or type a new name"}
      data={namesOf(useNamed("owners", search))}
      splitChars={[]}
      // Owners' names are matched exactly, so two may differ only in case.
      isDuplicate={(name, chosen) => chosen.includes(name)}
      searchValue={search}
      onSearchChange={setSearch}
      {...props}
    />
  );
}
