import { Badge } from "@mantine/core";
import { IconPlugConnectedX } from "@tabler/icons-react";
import { useSignal } from "../api/signal";
import { lostAt } from "../api/socket";
import { instant } from "../common/Time";

/** It sits in the header, so that nothing moves when it appears. */
export function ConnectionState() {
  const since = useSignal(lostAt);
  return (
    <div role="status">
      {since && (
        <Badge
          color="red"
          variant="filled"
          size="lg"
          leftSection={<IconPlugConnectedX size={16} aria-hidden />}
          title={`Nothing has been heard since ${instant(since)}. What was missed will follow.`}
        >
          Connection lost. Retrying…
        </Badge>
      )}
    </div>
  );
}
