import { Button } from "@mantine/core";
import { IconBell, IconBellFilled } from "@tabler/icons-react";
import { useData } from "../api/useData";
import { openForm } from "../common/forms";
import { nameOf } from "../common/links";
import { nodeOf } from "../common/nodes";
import { Await } from "../common/states";
import { number, shortened } from "../common/words";
import { graphql } from "../generated";
import type { EntityNameFragment } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { RecipientsForm, type Subscriber } from "./RecipientsForm";

const NOTIFICATIONS = graphql(`
  query EntityNotifications($id: ID!) {
    node(id: $id) {
      __typename
      ... on Entity {
        canWork
        recipientConfig {
          ...Recipients
        }
        suitePolicy {
          ...SuitePolicy
        }
      }
    }
  }
`);

function Notifications({ id, viewer }: { id: string; viewer: Subscriber }) {
  return (
    <Await of={useData(NOTIFICATIONS, { id })}>
      {(data) => {
        const entity = nodeOf(data, "Entity");
        if (!entity) return null;
        const policy = (entity.canWork && entity.suitePolicy) || undefined;
        const config = entity.recipientConfig;
        return <RecipientsForm entityId={id} config={config} policy={policy} viewer={viewer} />;
      }}
    </Await>
  );
}

export function openNotifications(entity: EntityNameFragment, viewer: Subscriber) {
  const title = `Notifications of ${shortened(nameOf(entity))}`;
  openForm(title, <Notifications id={entity.id} viewer={viewer} />, "lg");
}

interface Props {
  entity: EntityNameFragment & { recipientConfig: { count: number } };
  isInList?: boolean;
}

export function Bell({ entity, isInList }: Props) {
  const viewer = useViewer();
  const { count } = entity.recipientConfig;
  const Shown = count ? IconBellFilled : IconBell;
  const open = () => openNotifications(entity, viewer);
  return isInList ? (
    <Button
      variant="subtle"
      color="gray"
      size="compact-sm"
      aria-label={`Notifications of ${nameOf(entity)}: ${count}`}
      leftSection={<Shown size={16} />}
      onClick={open}
    >
      {number(count)}
    </Button>
  ) : (
    <Button variant="default" leftSection={<Shown size={16} />} onClick={open}>
      Notifications · {number(count)}
    </Button>
  );
}
