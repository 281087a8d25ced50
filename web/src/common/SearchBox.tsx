import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { useParameter } from "./useAddress";

/** It sets the parameter `q` when the typing pauses. */
export function SearchBox({ label, ...rest }: TextInputProps & { label: string }) {
  const [search, setSearch] = useParameter("q");
  const [typed, setTyped] = useState(search ?? "");
  const input = useRef<HTMLInputElement>(null);
  const settle = useDebouncedCallback(setSearch, 200);
  useEffect(() => {
    if (document.activeElement !== input.current) setTyped(search ?? "");
  }, [search]);
  return (
    <TextInput
      ref={input}
      type="search"
      size="xs"
      maxLength={500}
      maw={{ xs: 280 }}
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={14} aria-hidden />}
      value={typed}
      onChange={({ target }) => {
        setTyped(target.value);
        settle(target.value.trim());
      }}
      {...rest}
    />
  );
}
