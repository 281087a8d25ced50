import { lazy } from "react";
import { Navigate, Route, Routes } from "react-router";
import { NotFound } from "./common/states";
import { QueuePage } from "./queue/QueuePage";
import { SignedIn } from "./session/SignedIn";
import { WelcomePage } from "./session/WelcomePage";
import { Shell } from "./shell/Shell";

const RulesPage = lazy(() => import("./rules/RulesPage"));
const RulePage = lazy(() => import("./rules/RulePage"));
const InsightsPage = lazy(() => import("./insights/InsightsPage"));

/** A path's first part must also be in api/console.py. */
export function App() {
  return (
    <Routes>
      <Route path="welcome" element={<WelcomePage />} />
      <Route
        element={
          <SignedIn>
            <Shell />
          </SignedIn>
        }
      >
        <Route index element={<Navigate to="/alerts" replace />} />
        <Route path="alerts" element={<QueuePage />} />
        <Route path="rules" element={<RulesPage />} />
        <Route path="rules/new" element={<RulePage />} />
        <Route path="rules/:id" element={<RulePage />} />
        <Route path="insights" element={<InsightsPage />} />
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
