import type { ReactNode } from "react";
import { isSignedOut } from "../api/client";
import { useSignal } from "../api/signal";
import { useData } from "../api/useData";
import { Await } from "../common/states";
import { SignInPage } from "./SignInPage";
import { VIEWER, ViewerContext } from "./viewer";

export function SignedIn({ children }: { children: ReactNode }) {
  const viewer = useData(VIEWER, {});
  if (useSignal(isSignedOut)) return <SignInPage />;
  return (
    <Await of={viewer}>{(data) => <ViewerContext value={data}>{children}</ViewerContext>}</Await>
  );
}
