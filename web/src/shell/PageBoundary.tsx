import { Box } from "@mantine/core";
import { Component, Suspense, type ReactNode } from "react";
import { Loading, Problem } from "../common/states";

/** A page's code can also fail to load, as after an upgrade of the server. */
export class PageBoundary extends Component<{ children: ReactNode }, { hasFailed: boolean }> {
  state = { hasFailed: false };

  static getDerivedStateFromError() {
    return { hasFailed: true };
  }

  render() {
    return this.state.hasFailed ? (
      <Box p="lg">
        <Problem message="This page could not be shown." retry={() => location.reload()} />
      </Box>
    ) : (
      <Suspense fallback={<Loading />}>{this.props.children}</Suspense>
    );
  }
}
