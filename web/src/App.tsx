import { lazy } from "react";
import { Navigate, Route, Routes } from "react-router";
import { NotFound } from "./common/states";
import { QueuePage } from "./queue/QueuePage";
import { SignedIn } from "./session/SignedIn";
import { WelcomePage } from "./session/WelcomePage";
import { Shell } from "./shell/Shell";

const SettingsPage = lazy(() => import("./settings/SettingsPage"));
const StartPage = lazy(() => import("./start/StartPage"));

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
        <Route path="*" element={<NotFound />} />
      </Route>
    </Routes>
  );
}
