import { Alert, Button, Group, Text } from "@mantine/core";
import { IconTrash } from "@tabler/icons-react";
import { useAction } from "../api/useAction";
import { confirm } from "../common/confirm";
import { Instant } from "../common/Time";
import { graphql } from "../generated";

const RESTORE = graphql(`
  mutation EntityRestore($id: ID!) {
    entityRestore(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

export function Deleted({ id, at, canWork }: { id: string; at: string; canWork: boolean }) {
  const restoration = useAction(RESTORE);
  const restore = () =>
    confirm({
      title: "Restore this entity?",
      text: "It returns to the catalog, and what still fails on it opens again.",
      verb: "Restore",
      act: () => restoration.run({ id }),
    });
  return (
    <Alert color="gray" icon={<IconTrash />} py="xs" role="note">
      <Group justify="space-between" gap="xs">
        <Text inherit>
          This was deleted on <Instant at={at} />. Its history is below.
        </Text>
        {canWork && (
          <Button variant="default" size="compact-sm" onClick={restore}>
            Restore
          </Button>
        )}
      </Group>
    </Alert>
  );
}
