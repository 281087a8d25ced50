import { Badge, Button } from "@mantine/core";
import { IconKey } from "@tabler/icons-react";
import { useAction } from "../../api/useAction";
import { usePages } from "../../api/useData";
import { confirm } from "../../common/confirm";
import { openForm } from "../../common/forms";
import { Section } from "../../common/Page";
import { AddButton, PagedRows, TitledRow } from "../../common/Rows";
import { SearchBox } from "../../common/SearchBox";
import { Empty } from "../../common/states";
import { Ago, instant } from "../../common/Time";
import { useParameter } from "../../common/useAddress";
import { some } from "../../common/words";
import { graphql } from "../../generated";
import type { SettingsTokensQuery } from "../../generated/graphql";
import { useViewer } from "../../session/viewer";
import { IngestionTokenForm, UserTokenForm } from "./tokenForms";

const TOKENS = graphql(`
  query SettingsTokens($search: String, $after: String) {
    tokens(search: $search, after: $after) {
      nodes {
        id
        name
        dataSourceOddrns
        environment
        isFromEnvironment
        createdAt
        expiresAt
        revokedAt
        user {
          name
        }
        namespace {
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

const REVOKE = graphql(`
  mutation SettingsTokenRevoke($id: ID!) {
    tokenRevoke(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

function TokenRow({ token }: { token: SettingsTokensQuery["tokens"]["nodes"][number] }) {
  const { user, dataSourceOddrns, expiresAt, revokedAt } = token;
  const revocation = useAction(REVOKE);
  const hasExpired = !!expiresAt && Date.parse(expiresAt) <= Date.now();
  const expiry = expiresAt
    ? `${hasExpired ? "Expired" : "Expires"} ${instant(expiresAt)}`
    : "Never expires";

  const revoke = () =>
    confirm({
      title: "Revoke this token?",
      text: `This cannot be undone. Whatever uses ${token.name} is refused from now on.`,
      verb: "Revoke",
      isDangerous: true,
      act: () => revocation.run({ id: token.id }),
    });

  return (
    <TitledRow
      title={token.name}
      badges={
        <>
          <Badge color="gray">{user ? "Personal" : "Ingestion"}</Badge>
          {revokedAt && <Badge color="red">Revoked</Badge>}
          {!revokedAt && hasExpired && <Badge color="yellow">Expired</Badge>}
        </>
      }
      facts={[
        user
          ? `Acts as ${user.name}`
          : `Reports as ${dataSourceOddrns ? some(dataSourceOddrns) : "any source"}`,
        token.environment && `Environment: ${token.environment}`,
        token.namespace && `Namespace: ${token.namespace.name}`,
        <>
          Made <Ago at={token.createdAt} />
        </>,
        revokedAt ? `Revoked ${instant(revokedAt)}` : expiry,
        token.isFromEnvironment && !revokedAt && "To revoke it, change or unset that variable",
      ]}
      actions={
        !revokedAt &&
        !token.isFromEnvironment && (
          <Button variant="default" size="xs" onClick={revoke}>
            Revoke
          </Button>
        )
      }
    />
  );
}

export function Tokens() {
  const viewer = useViewer();
  const [search] = useParameter("q");
  const tokens = usePages(TOKENS, { search }, (it) => it.tokens);
  return (
    <Section
      title="Tokens"
      about={
        viewer.isAdmin
          ? "A personal token acts as its user. An ingestion token is for a pipeline that reports."
          : "Your tokens act as you, in the API and on the command line."
      }
      actions={
        <>
          <AddButton
            onClick={() => openForm("New personal token", <UserTokenForm user={viewer} />)}
          >
            Personal token
          </AddButton>
          {viewer.isAdmin && (
            <AddButton onClick={() => openForm("New ingestion token", <IngestionTokenForm />)}>
              Ingestion token
            </AddButton>
          )}
        </>
      }
    >
      <SearchBox label="Search tokens" />
      <PagedRows
        of={tokens}
        isFiltered={!!search}
        empty={
          <Empty icon={IconKey} title="No tokens">
            You need none to use this console.
          </Empty>
        }
      >
        {(token) => <TokenRow key={token.id} token={token} />}
      </PagedRows>
    </Section>
  );
}
