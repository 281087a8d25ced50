import { IconLock } from "@tabler/icons-react";
import { useParams } from "react-router";
import { useData } from "../api/useData";
import { Page } from "../common/Page";
import { Await, Empty, NotFound } from "../common/states";
import type { RulesOffersQuery } from "../generated/graphql";
import { useViewer } from "../session/viewer";
import { Builder } from "./Builder";
import { OFFERS, RULE } from "./documents";

function SavedRule({ id, offers }: { id: string; offers: RulesOffersQuery }) {
  return (
    <Await of={useData(RULE, { id })}>
      {({ node }) =>
        node?.__typename === "Rule" ? <Builder offers={offers} rule={node} /> : <NotFound />
      }
    </Await>
  );
}

export default function RulePage() {
  const { id } = useParams();
  const offers = useData(OFFERS, {});
  if (!useViewer().isEditor) {
    return (
      <Page title="Rules">
        <Empty icon={IconLock} title="Only editors and admins make rules">
          To hear of an entity, follow it with the bell on its page.
        </Empty>
      </Page>
    );
  }
  return (
    <Await of={offers}>
      {(data) => (id ? <SavedRule key={id} id={id} offers={data} /> : <Builder offers={data} />)}
    </Await>
  );
}
