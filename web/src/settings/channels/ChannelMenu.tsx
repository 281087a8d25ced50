import { Menu } from "@mantine/core";
import { Link } from "react-router";
import { useAction } from "../../api/useAction";
import { confirm } from "../../common/confirm";
import { openForm } from "../../common/forms";
import { RowMenu } from "../../common/Rows";
import type { SettingsChannelFragment } from "../../generated/graphql";
import { ChannelForm, showSigningSecret } from "./ChannelForm";
import { DELETE, ROTATE, UPDATE } from "./documents";
import { EscalationForm } from "./EscalationForm";

export function ChannelMenu({ channel }: { channel: SettingsChannelFragment }) {
  const { id, name, kind } = channel;
  const update = useAction(UPDATE);
  const rotation = useAction(ROTATE);
  const deletion = useAction(DELETE);
  const setPaused = (isPaused: boolean) => update.run({ id, input: { isPaused } });

  const pause = () =>
    confirm({
      title: "Pause this channel?",
      text: `What happens during the pause is not sent later, and what is queued waits: ${name}`,
      verb: "Pause",
      act: () => setPaused(true),
    });

  const rotate = () =>
    confirm({
      title: "Rotate the signing secret?",
      text: `The old secret signs too for 24 hours. By then, give the new one to the receiver of ${name}.`,
      verb: "Rotate",
      async act() {
        const secret = (await rotation.run({ id }))?.signingSecret;
        if (secret) showSigningSecret(secret);
      },
    });

  const pages = kind === "PAGERDUTY" ? " Its open pages can no longer be resolved." : "";
  const remove = () =>
    confirm({
      title: "Delete this channel?",
      text: `This cannot be undone.${pages} Nothing more is sent to ${name}.`,
      verb: "Delete",
      isDangerous: true,
      act: () => deletion.run({ id }),
    });

  return (
    <RowMenu name={name}>
      <Menu.Item onClick={() => openForm("Edit channel", <ChannelForm channel={channel} />, "lg")}>
        Edit
      </Menu.Item>
      {kind !== "WEBHOOK" && kind !== "ODD_WEBHOOK" && (
        <Menu.Item onClick={() => openForm("Escalation", <EscalationForm channel={channel} />)}>
          Escalation
        </Menu.Item>
      )}
      <Menu.Item component={Link} to={`/settings/deliveries?channel=${id}`}>
        Its deliveries
      </Menu.Item>
      {kind === "WEBHOOK" && <Menu.Item onClick={rotate}>Rotate the secret</Menu.Item>}
      <Menu.Item onClick={channel.isPaused ? () => setPaused(false) : pause}>
        {channel.isPaused ? "Resume" : "Pause"}
      </Menu.Item>
      <Menu.Divider />
      <Menu.Item c="var(--mantine-color-error)" onClick={remove}>
        Delete
      </Menu.Item>
    </RowMenu>
  );
}
