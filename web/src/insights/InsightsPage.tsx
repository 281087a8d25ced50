import { Button, Loader, Paper, SegmentedControl } from "@mantine/core";
import { IconChartBar } from "@tabler/icons-react";
import { useData } from "../api/useData";
import { EntityLink, PageLink } from "../common/links";
import { Page, Section } from "../common/Page";
import { Await, Empty, Problem } from "../common/states";
import { Instant } from "../common/Time";
import { optionsOf } from "../common/words";
import { graphql } from "../generated";
import type { InsightsPageQuery } from "../generated/graphql";
import { rangeName } from "./days";
import { FiguresTable } from "./FiguresTable";
import { ScopeBar } from "./ScopeBar";
import { Totals } from "./Totals";
import { Trends } from "./Trends";
import { FILTERS, PERIODS, useScope, type Scope } from "./useScope";

const INSIGHTS = graphql(`
  query InsightsPage(
    $firstDay: Date
    $lastDay: Date
    $period: InsightPeriod!
    $filter: InsightFilter
  ) {
    insights(firstDay: $firstDay, lastDay: $lastDay, filter: $filter) {
      firstDay
      lastDay
      rolledUpAt
      total {
        ...InsightsFigures
      }
      byPeriod(period: $period) {
        firstDay
        lastDay
        figures {
          ...InsightsFigures
        }
      }
      byOwner(first: 500) {
        owner {
          id
          name
        }
        figures {
          ...InsightsFigures
        }
      }
      noisiestEntities(first: 50) {
        entity {
          ...EntityName
        }
        figures {
          ...InsightsFigures
        }
      }
    }
  }

  fragment InsightsFigures on InsightFigures {
    alertCount
    incidentCount
    messageCount
    alertsPerMessage
    timeToAcknowledge {
      count
      medianSeconds
      p90Seconds
    }
    timeToResolve {
      count
      medianSeconds
      p90Seconds
    }
  }
`);

function Nothing({ scope }: { scope: Scope }) {
  const clear = () => scope.change(Object.fromEntries(FILTERS.map(({ param }) => [param, null])));
  return (
    <Paper withBorder>
      <Empty
        icon={IconChartBar}
        title="No alerts in these days"
        action={
          scope.isFiltered && (
            <Button variant="default" onClick={clear}>
              Clear filters
            </Button>
          )
        }
      >
        {scope.isFiltered
          ? "Nothing that matches the filters raised one."
          : "Once there are some, this page shows how noisy the platform is and how quickly people respond."}
      </Empty>
    </Paper>
  );
}

function Report({ insights, scope }: { insights: InsightsPageQuery["insights"]; scope: Scope }) {
  const { total, byPeriod, byOwner, noisiestEntities } = insights;
  const { period } = scope.variables;
  if (!total.alertCount && !total.messageCount) return <Nothing scope={scope} />;
  return (
    <>
      <Totals total={total} />
      {scope.isAsTable ? (
        <Section title={`By ${period.toLowerCase()}`}>
          <FiguresTable
            heading={PERIODS[period]}
            atFirst={31}
            rows={byPeriod
              .toReversed()
              .map((it) => ({ key: it.firstDay, name: rangeName(it), figures: it.figures }))}
          />
        </Section>
      ) : (
        <Trends insights={insights} period={period} />
      )}
      <Section title="By owner" about="An incident that reaches several owners counts for each.">
        <FiguresTable
          heading="Owner"
          rows={byOwner.map(({ owner, figures }) => ({
            key: owner?.id ?? "",
            name: owner ? (
              <PageLink to={`?${scope.paramsWith({ owner: owner.id })}`}>{owner.name}</PageLink>
            ) : (
              "No owner"
            ),
            figures,
          }))}
        />
      </Section>
      {noisiestEntities.length > 0 && (
        <Section
          title="Noisiest entities"
          about="A failed test counts for the dataset that it tests."
        >
          <FiguresTable
            heading="Entity"
            rows={noisiestEntities.map(({ entity, figures }) => ({
              key: entity.id,
              name: <EntityLink entity={entity} />,
              figures,
            }))}
          />
        </Section>
      )}
    </>
  );
}

export default function InsightsPage() {
  const scope = useScope();
  const loaded = useData(INSIGHTS, scope.variables);
  const shown = loaded.problem ? undefined : loaded.data?.insights;
  return (
    <Page
      title="Insights"
      about={
        shown ? (
          <>
            {rangeName(shown)}, in UTC days.
            {shown.rolledUpAt && (
              <>
                {" "}
                Counted up to <Instant at={shown.rolledUpAt} />.
              </>
            )}
          </>
        ) : (
          "How noisy the platform is, and how quickly people respond."
        )
      }
      actions={
        <>
          {shown && loaded.isLoading && <Loader size="xs" role="status" aria-label="Loading" />}
          <SegmentedControl
            size="xs"
            aria-label="Show as"
            data={optionsOf({ charts: "Charts", table: "Table" })}
            value={scope.isAsTable ? "table" : "charts"}
            onChange={(as) => scope.change({ as: as === "table" ? as : null })}
          />
        </>
      }
    >
      <ScopeBar scope={scope} />
      {loaded.problem ? (
        <Problem message={loaded.problem} />
      ) : (
        <Await of={loaded}>{({ insights }) => <Report insights={insights} scope={scope} />}</Await>
      )}
    </Page>
  );
}
