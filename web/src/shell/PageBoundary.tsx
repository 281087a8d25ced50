import { Box } from "@mantine/core";
import { IconPlugConnectedX } from "@tabler/icons-react";
import { Component, Suspense, useEffect, useState, type ReactNode } from "react";
import { useSignal } from "../api/signal";
import { lostAt } from "../api/socket";
import { Empty, Loading, Problem } from "../common/states";

/** Only a reload asks for the code again, and without the server it would lose the console. */
function Failure() {
  const isLost = Boolean(useSignal(lostAt));
  const [wasLost] = useState(isLost);
  useEffect(() => {
    if (wasLost && !isLost) location.reload();
  }, [wasLost, isLost]);
  return wasLost ? (
    <Empty icon={IconPlugConnectedX} title="Tocsin is not answering">
      This page opens as soon as the connection is back.
    </Empty>
  ) : (
    <Problem message="This page could not be shown." retry={() => location.reload()} />
  );
}

/** A page's code can also fail to load, as after an upgrade of the server. */
export class PageBoundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  render() {
    return this.state.hasFailed ? (
      <Box p="lg">
        <Failure />{" "}
      </Box>
    ) : (
      <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
    );
  }
}
