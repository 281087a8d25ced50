import { Badge, Button, TextInput } from "@mantine/core";
import { useAction } from "../../api/useAction";
import { confirm } from "../../common/confirm";
import { closeForm, Form, openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { Rows, TitledRow } from "../../common/Rows";
import { useDraft } from "../../common/useDraft";
import { graphql } from "../../generated";
import type { SettingsGeneralQuery } from "../../generated/graphql";

type Environment = SettingsGeneralQuery["environments"][number];

const PAUSE = graphql(`
  mutation SettingsEnvironmentPause($name: String!) {
    environmentPause(name: $name) {
      userErrors {
        field
        message
      }
    }
  }
`);

const RESUME = graphql(`
  mutation SettingsEnvironmentResume($name: String!) {
    environmentResume(name: $name) {
      userErrors {
        message
      }
    }
  }
`);

function PauseForm() {
  const pause = useAction(PAUSE, { isInForm: true });
  const form = useDraft({ name: "" }, pause);
  const save = async () => (await pause.run(form.draft)) && closeForm();
  return (
    <Form of={form} verb="Pause" onSubmit={save}>
      <TextInput
        label="Name"
        description="It need not have reported yet."
        required
        data-autofocus
        {...form.text("name")}
      />
    </Form>
  );
}

function EnvironmentRow({ name, isPaused }: Environment) {
  const pause = useAction(PAUSE);
  const resume = useAction(RESUME);
  const ask = () =>
    confirm(
      isPaused
        ? {
            title: "Resume this environment?",
            text: `New alerts of ${name} will go to the same channels and people as production's.`,
            verb: "Resume",
            act: () => resume.run({ name }),
          }
        : {
            title: "Pause this environment?",
            text: `Alerts of ${name} will be listed, but nobody is told, not even after it is resumed.`,
            verb: "Pause",
            act: () => pause.run({ name }),
          },
    );
  return (
    <TitledRow
      title={name}
      badges={
        <Badge color={isPaused ? "yellow" : "green"}>{isPaused ? "Paused" : "Notifying"}</Badge>
      }
      actions={
        name !== "production" && (
          <Button variant="default" size="xs" onClick={ask}>
            {isPaused ? "Resume" : "Pause"}
          </Button>
        )
      }
    />
  );
}

export function Environments({ environments }: { environments: Environment[] }) {
  return (
    <Section
      title="Environments"
      about="The alerts of a paused one are listed, and nobody is told. Production cannot be paused."
      actions={
        <Button
          variant="default"
          size="xs"
          onClick={() => openForm("Pause an environment", <PauseForm />)}
        >
          Pause another
        </Button>
      }
    >
      <Rows>
        {environments.map((each) => (
          <EnvironmentRow key={each.name} {...each} />
        ))}
      </Rows>
    </Section>
  );
}
