import { lazy } from "react";
import { Navigate, Route, Routes } from "react-router";
import { NotFound } from "./common/states";
import { QueuePage } from "./queue/QueuePage";
import { SignedIn } from "./session/SignedIn";
import { WelcomePage } from "./session/WelcomePage";
import { Shell } from "./shell/Shell";

const SettingsPage = lazy(() => import("./settings/SettingsPage"));
const StartPage = lazy(() => import("./start/StartPage"));
const AlertPage = lazy(() => import("./alert/AlertPage"));
const IncidentPage = lazy(() => import("./incident/IncidentPage"));
const CatalogPage = lazy(() => import("./entity/CatalogPage"));
const EntityPage = lazy(() => import("./entity/EntityPage"));
const ActivityPage = lazy(() => import("./activity/ActivityPage"));
const MaintenancePage = lazy(() => import("./maintenance/MaintenancePage"));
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
        <Route path="settings/:section?" element={<SettingsPage />} />
        <Route path="start" element={<StartPage />} />
        <Route path="alerts/:id" element={<AlertPage />} />
        <Route path="incidents/:id" element={<IncidentPage />} />
        <Route path="entities" element={<CatalogPage />} />
        <Route path="entities/:id" element={<EntityPage />} />
        <Route path="activity" element={<ActivityPage />} />
        <Route path="maintenance" element={<MaintenancePage />} />
        <Route path="rules" element={<RulesPage />} />
        <Route path="rules/new" element={<RulePage />} />
        <Route path="rules/:id" element={<RulePage />} />
        <Route path="insights" element={<InsightsPage />} />
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
