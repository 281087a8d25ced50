import { Button } from "@mantine/core";
import { IconDatabase } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { openForm } from "../../common/forms";
import { PageLink } from "../../common/links";
import { Section } from "../../common/Page";
import { AddButton, PagedRows } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { useParameter } from "../../common/useAddress";
import { usePolling } from "../../common/usePolling";
import { graphql } from "../../generated";
import { IngestionProblems } from "./IngestionProblems";
import { PollForm } from "./PollForm";
import { SourceForm } from "./sourceForms";
import { SourceRow } from "./SourceRow";

const SOURCES = graphql(`
  query SettingsSources($search: String, $after: String) {
    dataSources(search: $search, first: 20, after: $after) {
      nodes {
        ...SettingsSource
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export function Sources() {
  const [search] = useParameter("q");
  const sources = usePages(SOURCES, { search }, (it) => it.dataSources);
  usePolling(10);
  return (
    <>
      <Section
        title="Sources"
        about={
          <p style={{ margin: 0 }}>
            The systems that report to Tocsin.{" "}
            <PageLink to="/start">Connect dbt, Airflow or a script</PageLink>.
          </p>
        }
        actions={
          <>
            <Button
              variant="default"
              size="xs"
              onClick={() => openForm("Poll an Airflow", <PollForm />)}
            >
              Poll an Airflow
            </Button>
            <AddButton onClick={() => openForm("New source", <SourceForm />)}>New source</AddButton>
          </>
        }
      >
        <SearchBox label="Search sources" />
        <PagedRows
          of={sources}
          isFiltered={!!search}
          empty={
            <Empty icon={IconDatabase} title="Nothing has reported yet">
              A source appears with its first report.
            </Empty>
          }
        >
          {(source) => <SourceRow key={source.id} source={source} />}
        </PagedRows>
      </Section>
      <IngestionProblems />
    </>
  );
}
