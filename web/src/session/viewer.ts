import { createContext, use } from "react";
import { graphql } from "../generated";
import type { ViewerQuery } from "../generated/graphql";

export const VIEWER = graphql(`
  query Viewer {
    viewer {
      id
      name
      role
      email
      hasPassword
      isFromProvider
      owners {
        id
        name
      }
    }
    viewerToken {
      isOfABrowser
    }
  }
`);

export const ViewerContext = createContext<ViewerQuery | null>(null);

export function useViewer() {
  const { viewer, viewerToken } = use(ViewerContext) as ViewerQuery;
  return {
    ...viewer,
    isAdmin: viewer.role === "ADMIN",
    isEditor: viewer.role !== "VIEWER",
    canSetPassword: viewerToken.isOfABrowser && !viewer.isFromProvider,
  };
}
