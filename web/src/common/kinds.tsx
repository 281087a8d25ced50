import {
  IconArrowsShuffle,
  IconBook,
  IconBox,
  IconBrain,
  IconChecklist,
  IconCircleDashed,
  IconDatabase,
  IconFile,
  IconFileCertificate,
  IconFlask,
  IconLayoutDashboard,
  IconSettingsAutomation,
  IconSitemap,
  IconTable,
  type Icon,
} from "@tabler/icons-react";
import type { EntityKind } from "../generated/graphql";

const ICONS: Partial<Record<EntityKind, Icon>> = {
  TABLE: IconTable,
  VIEW: IconTable,
  LOOKUP_TABLE: IconTable,
  FILE: IconFile,
  KAFKA_TOPIC: IconArrowsShuffle,
  JOB: IconSettingsAutomation,
  DAG: IconSitemap,
  TEST: IconFlask,
  TEST_SUITE: IconChecklist,
  BUSINESS_RULE: IconChecklist,
  DATA_CONTRACT: IconFileCertificate,
  DASHBOARD: IconLayoutDashboard,
  CHART: IconLayoutDashboard,
  ML_MODEL: IconBrain,
  DATABASE: IconDatabase,
  DATABASE_SCHEMA: IconDatabase,
  DATABASE_SERVICE: IconDatabase,
  GLOSSARY: IconBook,
  TERM: IconBook,
  UNKNOWN: IconCircleDashed,
};

export function KindIcon({ kind }: { kind: EntityKind }) {
  const Shown = ICONS[kind] ?? IconBox;
  return <Shown size={18} stroke={1.6} aria-hidden style={{ flex: "none", marginTop: 2 }} />;
}
