import { Badge } from "@mantine/core";
import { IconCircleCheck } from "@tabler/icons-react";
import { usePages } from "../../api/useData";
import { Section } from "../../common/Page";
import { PagedRows, TitledRow } from "../../common/Rows";
import { Empty } from "../../common/states";
import { Ago } from "../../common/Time";
import { counted } from "../../common/words";
import { graphql } from "../../generated";

const PROBLEMS = graphql(`
  query SettingsIngestionProblems($after: String) {
    ingestionProblems(first: 20, after: $after) {
      nodes {
        format
        sourceOddrn
        place
        oddrn
        message
        count
        firstSeenAt
        lastSeenAt
        token {
          name
        }
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export function IngestionProblems() {
  const problems = usePages(PROBLEMS, {}, (it) => it.ingestionProblems);
  return (
    <Section
      title="Ingestion problems"
      about="What was sent and could not be stored, latest first."
    >
      <PagedRows of={problems} empty={<Empty icon={IconCircleCheck} title="No problems" />}>
        {(problem, n) => (
          <TitledRow
            key={n}
            title={problem.message}
            badges={
              problem.count > 1 && <Badge color="gray">{counted(problem.count, "time")}</Badge>
            }
            facts={[
              <Ago at={problem.lastSeenAt} />,
              problem.count > 1 && (
                <>
                  First <Ago at={problem.firstSeenAt} />
                </>
              ),
              problem.oddrn && `About ${problem.oddrn}`,
              problem.place && `At ${problem.place}`,
              problem.sourceOddrn && `From ${problem.sourceOddrn}`,
              `Format: ${problem.format}`,
              `Token: ${problem.token.name}`,
            ]}
          />
        )}
      </PagedRows>
    </Section>
  );
}
