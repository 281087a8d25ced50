import { ask } from "../api/requests";
import { follow } from "../api/socket";
import { graphql } from "../generated";
import type {
  AlertFilter,
  AlertView,
  QueueAlertFragment,
  QueueIncidentFragment,
} from "../generated/graphql";
import { PAGE_SIZE, type Feed } from "./LiveList";

export type AlertRow = QueueAlertFragment;
export type IncidentRow = QueueIncidentFragment;
export type Row = AlertRow | IncidentRow;

export interface Selection {
  view: AlertView;
  filter: AlertFilter;
}

export function isIncident(row: Row): row is IncidentRow {
  return "alertCount" in row;
}

graphql(`
  fragment QueueAlert on Alert {
    id
    version
    sortKey
    type
    status
    severity
    environment
    summary
    occurrenceCount
    lastOccurredAt
    entity {
      ...EntityName
      owners {
        name
      }
    }
  }
`);

graphql(`
  fragment QueueIncident on Incident {
    id
    sortKey
    status
    severity
    summary
    alertCount
    openAlertCount
    openedAt
    isFlapping
    acknowledgedAt
    assignee {
      name
    }
    rootCause {
      id
      type
      environment
      entity {
        ...EntityName
        owners {
          name
        }
      }
    }
  }
`);

export const ALERTS = graphql(`
  query QueueAlerts($view: AlertView!, $filter: AlertFilter, $first: Int!, $after: String) {
    page: alerts(view: $view, filter: $filter, first: $first, after: $after) {
      nodes {
        ...QueueAlert
      }
      pageInfo {
        hasNextPage
        endCursor
      }
      eventCursor
    }
  }
`);

const ALERT_EVENTS = graphql(`
  subscription QueueAlertEvents($view: AlertView!, $filter: AlertFilter, $after: String) {
    batch: alertEvents(view: $view, filter: $filter, after: $after) {
      cursor
      isReset
      events {
        id: alertId
        isMatch
        row: alert {
          ...QueueAlert
        }
      }
    }
  }
`);

const INCIDENTS = graphql(`
  query QueueIncidents($view: AlertView!, $filter: AlertFilter, $first: Int!, $after: String) {
    page: incidents(view: $view, filter: { alerts: $filter }, first: $first, after: $after) {
      nodes {
        ...QueueIncident
      }
      pageInfo {
        hasNextPage
        endCursor
      }
      eventCursor
    }
  }
`);

const INCIDENT_EVENTS = graphql(`
  subscription QueueIncidentEvents($view: AlertView!, $filter: AlertFilter, $after: String) {
    batch: incidentEvents(view: $view, filter: { alerts: $filter }, after: $after) {
      cursor
      isReset
      events {
        id: incidentId
        isMatch
        row: incident {
          ...QueueIncident
        }
      }
    }
  }
`);

export function alertFeed(selection: Selection): Feed<Row> {
  return {
    page: async (after) => (await ask(ALERTS, { ...selection, first: PAGE_SIZE, after })).page,
    follow: (cursor, onBatch) =>
      follow(
        ALERT_EVENTS,
        () => ({ ...selection, after: cursor() }),
        (it) => onBatch(it.batch),
      ),
  };
}

export function incidentFeed(selection: Selection): Feed<Row> {
  return {
    page: async (after) => (await ask(INCIDENTS, { ...selection, first: PAGE_SIZE, after })).page,
    follow: (cursor, onBatch) =>
      follow(
        INCIDENT_EVENTS,
        () => ({ ...selection, after: cursor() }),
        (it) => onBatch(it.batch),
      ),
  };
}
