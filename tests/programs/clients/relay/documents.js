// Only the Relay compiler reads this file.
graphql`
  query documentsQuery($first: Int!, $after: String) {
    ...documents_queue @arguments(first: $first, after: $after)
  }
`;
graphql`
  fragment documents_queue on Query
  @argumentDefinitions(first: { type: "Int!" }, after: { type: "String" })
  @refetchable(queryName: "QueuePageQuery") {
    alerts(first: $first, after: $after) @connection(key: "queue_alerts") {
      edges { node { summary status entity { ...documents_runs } } }
    }
  }
`;
graphql`
  fragment documents_runs on Entity
  @argumentDefinitions(first: { type: "Int", defaultValue: 5 }, after: { type: "String" })
  @refetchable(queryName: "RunsPageQuery") {
    runs(first: $first, after: $after) @connection(key: "entity_runs") {
      edges { node { status } }
    }
  }
`;
graphql`
  mutation documentsResolveMutation($id: ID!) {
    alertResolve(id: $id) { alert { status } userErrors { message } }
  }
`;
graphql`
  subscription documentsSubscription {
    alertEvents { events { alert { status } } }
  }
`;
