import { lazy, Suspense } from "react";
import { openForm } from "../common/forms";
import { Columns } from "../common/layout";
import { Section } from "../common/Page";
import { Loading } from "../common/states";
import type { EntityPageFragment } from "../generated/graphql";
import { BlastRadius } from "../incident/BlastRadius";
import { useViewer } from "../session/viewer";
import { About, EditButton } from "./About";
import { openNotifications } from "./Bell";
import { EntityAlerts } from "./EntityAlerts";
import { Holds } from "./Holds";
import { PolicyFacts } from "./policy";
import { Related } from "./Related";
import { WatchFacts, WatchForm } from "./Watch";
import { WithEntity } from "./WithEntity";

const Charts = lazy(() => import("./Charts"));

export function Overview({ entity }: { entity: EntityPageFragment }) {
  const { id, suitePolicy, kind } = entity;
  const canWork = entity.canWork && !entity.deletedAt;
  const viewer = useViewer();
  const hasRuns = entity.runs.nodes.length > 0;
  const isCheck = kind === "TEST" || kind === "DATA_CONTRACT";
  const isWatchable = kind === "JOB" || kind === "DAG" || (hasRuns && !isCheck);

  const watchForm = (
    <WithEntity id={id}>{(it) => <WatchForm entityId={id} watch={it.watch} />}</WithEntity>
  );
  const editWatch = <EditButton what="watch" onClick={() => openForm("Watch", watchForm)} />;
  const editPolicy = <EditButton what="policy" onClick={() => openNotifications(entity, viewer)} />;
  return (
    <Columns
      main={
        <>
          <EntityAlerts id={id} isOnlyOpen />
          {(hasRuns || entity.qualityScore != null) && (
            <Suspense fallback={<Loading />}>
              <Charts entity={entity} />
            </Suspense>
          )}
          {suitePolicy && entity.members.totalCount > 0 && (
            <Related id={id} title="Tests" isMembers />
          )}
          {!isCheck && !suitePolicy && <BlastRadius id={id} />}
        </>
      }
      side={
        <>
          <About entity={entity} />
          {suitePolicy && (
            <Section title="Suite policy" actions={canWork && editPolicy}>
              <PolicyFacts policy={suitePolicy} />
            </Section>
          )}
          {isWatchable && (
            <Section title="Watch" actions={canWork && editWatch}>
              <WatchFacts watch={entity.watch} />
            </Section>
          )}
          {!entity.deletedAt && <Holds entity={entity} />}
        </>
      }
    />
  );
}
