import { Aside, joined } from "../common/layout";
import { nameOf, PageLink } from "../common/links";
import { Instant } from "../common/Time";
import { shortened } from "../common/words";
import { graphql } from "../generated";
import type { FoldReasonsFragment } from "../generated/graphql";

graphql(`
  fragment FoldReasons on Fold {
    explanation
    waitsUntil
    path {
      ...EntityName
    }
    otherCauses {
      id
      summary
    }
  }
`);

/** Why an alert is in its incident. */
export function Fold({ fold }: { fold: FoldReasonsFragment }) {
  const links = fold.path.map((entity) => (
    <PageLink to={`/entities/${entity.id}`}>{shortened(nameOf(entity), 40)}</PageLink>
  ));
  const path = links.length > 7 ? [...links.slice(0, 3), "…", ...links.slice(-3)] : links;
  return (
    <div>
      <Aside>{fold.explanation}</Aside>
      {path.length > 1 && <Aside>{joined(path, " → ")}</Aside>}
      {fold.waitsUntil && (
        <Aside>
          Its cause is resolved. If it is still open at <Instant at={fold.waitsUntil} />, it counts
          as a problem of its own.
        </Aside>
      )}
      {fold.otherCauses.map(({ id, summary }) => (
        <Aside key={id}>
          Another possible cause: <PageLink to={`/alerts/${id}`}>{shortened(summary)}</PageLink>
        </Aside>
      ))}
    </div>
  );
}
