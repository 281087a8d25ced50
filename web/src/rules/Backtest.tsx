import { Alert, Loader } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconBan, IconPencil } from "@tabler/icons-react";
import { useData } from "../api/useData";
import { Section } from "../common/Page";
import { Await, Problem } from "../common/states";
import { BacktestResult } from "./BacktestResult";
import { BACKTEST } from "./documents";
import { gapIn, inputOf, type Draft, type SourceOffer } from "./draft";
import { inBuildersWords } from "./wording";

const TYPING_MS = 350;

export function Backtest({ draft, offer }: { draft: Draft; offer: SourceOffer }) {
  const gap = gapIn(draft, offer);
  // Neither of these changes what would match, so neither starts another replay.
  const wanted = gap
    ? null
    : JSON.stringify({ ...inputOf(draft, offer), name: "Draft", isEnabled: true });
  const [settled] = useDebouncedValue(wanted, TYPING_MS);
  const loaded = useData(BACKTEST, { input: JSON.parse(settled ?? "{}") }, { isPaused: !settled });
  const isBehind = !gap && (loaded.isLoading || wanted !== settled);
  return (
    <Section
      title="Backtest"
      about="What this draft would have sent. Trying it sends nothing."
      actions={isBehind && loaded.data && <Loader size="xs" role="status" aria-label="Loading" />}
    >
      {gap ? (
        <Alert color="gray" role="status" icon={<IconPencil />}>
          {gap}
        </Alert>
      ) : loaded.problem ? (
        <Problem message={loaded.problem} />
      ) : (
        <Await of={loaded}>
          {({ ruleBacktest: { backtest, userErrors } }) =>
            backtest ? (
              <BacktestResult backtest={backtest} />
            ) : (
              <Alert
                color="red"
                icon={<IconBan />}
                title="This draft cannot be saved"
                style={{ overflowWrap: "anywhere" }}
              >
                {userErrors.map((each) => inBuildersWords(each.message, offer)).join(" ")}
              </Alert>
            )
          }
        </Await>
      )}
    </Section>
  );
}
