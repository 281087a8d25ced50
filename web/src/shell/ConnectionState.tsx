import { Badge, Box } from "@mantine/core";
import { IconPlugConnectedX } from "@tabler/icons-react";
import { useEffect } from "react";
import { useSignal } from "../api/signal";
import { follow, lostAt } from "../api/socket";
import { instant } from "../common/Time";
import { graphql } from "../generated";

const PROBE = graphql(`
  subscription ConnectionProbe {
    activityEvents(filter: { kinds: [HALTS_CHANGED] }) {
      isReset
    }
  }
`);

/** It sits in the header, so that nothing moves when it appears. */
export function ConnectionState() {
  const since = useSignal(lostAt);
  // Only a subscription reconnects, and the page that is open may have none.
  useEffect(
    () =>
      since
        ? follow(
            PROBE,
            () => ({}),
            () => {},
          )
        : undefined,
    [since],
  );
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
          Connection lost
          <Box component="span" visibleFrom="xs">
            . Retrying…
          </Box>
        </Badge>
      )}
    </div>
  );
}
