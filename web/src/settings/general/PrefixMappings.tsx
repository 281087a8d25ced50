import { Button, TextInput } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { confirm } from "../../common/confirm";
import { closeForm, Form, openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { Rows, TitledRow } from "../../common/Rows";
import { useDraft } from "../../common/useDraft";
import { graphql } from "../../generated";
import { Warning } from "../parts/warnings";

const MAP = graphql(`
  mutation SettingsPrefixMap($prefix: String!, $replacement: String) {
    prefixMap(prefix: $prefix, replacement: $replacement) {
      userErrors {
        field
        message
      }
    }
  }
`);

function MappingForm() {
  const map = useAction(MAP, { isInForm: true });
  const form = useDraft({ prefix: "", replacement: "" }, map);
  const save = async () => (await map.run(form.draft)) && closeForm();
  return (
    <Form of={form} verb="Map and merge" onSubmit={save}>
      <TextInput
        label="Names that begin with"
        placeholder="postgres://pooler:6432/"
        required
        data-autofocus
        {...form.text("prefix")}
      />
      <TextInput
        label="Are also known with"
        placeholder="postgres://db1/"
        required
        {...form.text("replacement")}
      />
      <Warning>
        Entities that are known under both are merged now. A merge cannot be undone.
      </Warning>
    </Form>
  );
}

export function PrefixMappings({
  mappings,
}: {
  mappings: { prefix: string; replacement: string }[];
}) {
  const map = useAction(MAP);
  const remove = (prefix: string) =>
    confirm({
      title: "Remove this mapping?",
      text: `What it merged stays merged. New names are no longer mapped if they begin with ${prefix}`,
      verb: "Remove",
      isDangerous: true,
      act: () => map.run({ prefix, replacement: null }),
    });
  return (
    <Section
      title="Prefix mappings"
      about="For a host with two names, so that each of its tables is one entity."
      actions={
        <Button
          variant="default"
          size="xs"
          onClick={() => openForm("New prefix mapping", <MappingForm />)}
        >
          New mapping
        </Button>
      }
    >
      {mappings.length > 0 && (
        <Rows>
          {mappings.map(({ prefix, replacement }) => (
            <TitledRow
              key={prefix}
              title={prefix}
              facts={[`Also known with ${replacement}`]}
              actions={
                <Button variant="default" size="xs" onClick={() => remove(prefix)}>
                  Remove
                </Button>
              }
            />
          ))}
        </Rows>
      )}
    </Section>
  );
}
