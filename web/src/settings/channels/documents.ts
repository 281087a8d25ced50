import { graphql } from "../../generated";

graphql(`
  fragment SettingsChannel on Channel {
    id
    name
    kind
    isDefault
    isPaused
    minimumSeverity
    showsOwners
    showsExampleValues
    downstreamDepth
    addresses
    owners {
      name
    }
    clearedNamespaces {
      id
      name
    }
    escalation {
      afterMinutes
      channel {
        id
        name
      }
    }
    health {
      isFailing
      failureCount
      failingSince
      lastFailure
      lastSuccessAt
      pendingCount
    }
  }
`);

export const CREATE = graphql(`
  mutation SettingsChannelCreate($input: ChannelCreateInput!) {
    channelCreate(input: $input) {
      signingSecret
      userErrors {
        field
        message
      }
    }
  }
`);

export const UPDATE = graphql(`
  mutation SettingsChannelUpdate($id: ID!, $input: ChannelUpdateInput!) {
    channelUpdate(id: $id, input: $input) {
      userErrors {
        field
        message
      }
    }
  }
`);

export const DELETE = graphql(`
  mutation SettingsChannelDelete($id: ID!) {
    channelDelete(id: $id) {
      userErrors {
        message
      }
    }
  }
`);

export const ROTATE = graphql(`
  mutation SettingsChannelRotate($id: ID!) {
    channelSecretRotate(id: $id) {
      signingSecret
      userErrors {
        message
      }
    }
  }
`);

export const TEST = graphql(`
  mutation SettingsChannelTest($id: ID!) {
    channelTest(id: $id) {
      isDelivered
      failure
      detail
      userErrors {
        message
      }
    }
  }
`);
