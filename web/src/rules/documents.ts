import { graphql } from "../generated";

graphql(`
  fragment RuleClauseFields on RuleClause {
    effect
    join
    condition {
      kind
      values
      suiteNames
    }
  }

  fragment RuleFields on Rule {
    id
    name
    version
    source
    isEnabled
    isOnChangeOnly
    failuresInARow
    warnings
    filters {
      ...RuleClauseFields
    }
    triggers {
      ...RuleClauseFields
    }
    destinations {
      relation
      channel {
        id
        name
        isDeleted
        isPaused
      }
      user {
        id
        name
      }
    }
    digest {
      cron
      timeZone
    }
    author {
      id
      name
    }
  }
`);

export const RULES = graphql(`
  query RulesList($search: String, $after: String) {
    rules(search: $search, after: $after) {
      nodes {
        ...RuleFields
      }
      pageInfo {
        hasNextPage
        endCursor
      }
    }
  }
`);

export const RULE = graphql(`
  query RulesOne($id: ID!) {
    node(id: $id) {
      __typename
      ...RuleFields
    }
  }
`);

export const OFFERS = graphql(`
  query RulesOffers {
    ruleSources {
      source
      relations
      hasResults
      canPage
      filters {
        kind
        inputField
        options
      }
      triggers {
        kind
        inputField
        options
      }
    }
    sources: __type(name: "RuleSource") {
      enumValues {
        name
        description
      }
    }
  }
`);

export const CREATE = graphql(`
  mutation RulesCreate($input: RuleCreateInput!) {
    ruleCreate(input: $input) {
      userErrors {
        code
        field
        message
      }
    }
  }
`);

export const UPDATE = graphql(`
  mutation RulesUpdate($id: ID!, $input: RuleUpdateInput!) {
    ruleUpdate(id: $id, input: $input) {
      userErrors {
        code
        field
        message
      }
    }
  }
`);

export const DELETE = graphql(`
  mutation RulesDelete($id: ID!) {
    ruleDelete(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

export const BACKTEST = graphql(`
  query RulesBacktest($input: RuleCreateInput!) {
    ruleBacktest(input: $input) {
      backtest {
        ...RuleBacktestFields
      }
      userErrors {
        code
        field
        message
      }
    }
  }

  fragment RuleBacktestFields on RuleBacktest {
    since
    isCutShort
    isEstimate
    matchCount
    messageCount
    warnings
    days {
      day
      messageCount
    }
    destinations {
      channel {
        name
      }
      user {
        name
      }
      address
      messageCount
    }
    samples {
      event
      at
      summary
      alert {
        id
      }
      entity {
        id
      }
    }
  }
`);
