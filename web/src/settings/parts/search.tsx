import { TextInput, type TextInputProps } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch } from "@tabler/icons-react";
import { useEffect, useRef, useState } from "react";
import { useSearchParams } from "react-router";

/** One parameter of the URL. Null and the empty text remove it. */
export function useParameter(name: string) {
  const [parameters, setParameters] = useSearchParams();
  function set(value: string | null) {
    // The router's own copy is that of the last render, which a delayed call has outlived.
    const next = new URLSearchParams(location.search);
    if (value) next.set(name, value);
    else next.delete(name);
    setParameters(next, { replace: true });
  }
  return [parameters.get(name), set] as const;
}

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
