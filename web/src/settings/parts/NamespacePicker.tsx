import { NamedPicker } from "../../common/NamedPicker";

interface Props {
  value: string | null;
  description?: string;
  error?: string;
  onChange: (id: string | null) => void;
}

/** One or none: a second choice replaces the first. */
export function NamespacePicker({ value, onChange, ...rest }: Props) {
  return (
    <NamedPicker
      listing="namespaces"
      label="Namespace"
      placeholder="None"
      hidePickedOptions
      value={value ? [value] : []}
      onChange={(ids) => onChange(ids.at(-1) ?? null)}
      {...rest}
    />
  );
}
