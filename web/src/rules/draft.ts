import type {
  ConditionInput,
  ConditionOffer,
  RuleClauseFieldsFragment,
  RuleClauseInput,
  RuleCreateInput,
  RuleDestinationInput,
  RuleFieldsFragment,
  RulesOffersQuery,
} from "../generated/graphql";
import { CONDITIONS, destinationName, RELATIONS } from "./wording";

export type SourceOffer = RulesOffersQuery["ruleSources"][number];
export type Part = "filters" | "triggers";

export interface Clause extends RuleClauseFieldsFragment {
  /** Keeps a row's half-typed text with it when another row is removed. */
  key: number;
}

export interface Destination {
  input: RuleDestinationInput;
  name: string;
}

type Unchanged = "name" | "source" | "isEnabled" | "isOnChangeOnly" | "failuresInARow" | "digest";

export interface Draft extends Pick<RuleFieldsFragment, Unchanged>, Record<Part, Clause[]> {
  destinations: Destination[];
}

export const NEW_DRAFT: Draft = {
  name: "",
  source: "ALERT",
  filters: [],
  triggers: [],
  destinations: [{ input: { relation: "OWNERS" }, name: RELATIONS.OWNERS }],
  isEnabled: true,
  isOnChangeOnly: false,
  failuresInARow: 1,
  digest: null,
};

let lastKey = 0;

function keyed(clause: RuleClauseFieldsFragment): Clause {
  return { ...clause, key: ++lastKey };
}

/** The API gives a Boolean condition this one value. */
export function isFlag({ options }: ConditionOffer): boolean {
  return options[0] === "true";
}

export function namesSuites({ kind }: Pick<ConditionOffer, "kind">): boolean {
  return kind === "RUN_STATUSES_IN_SUITES";
}

export function newClause(offer: ConditionOffer): Clause {
  const condition = {
    kind: offer.kind,
    values: isFlag(offer) ? offer.options : [],
    suiteNames: [],
  };
  return keyed({ condition, effect: "INCLUDE", join: "AND" });
}

export function offerFor(clause: RuleClauseFieldsFragment, offers: ConditionOffer[]) {
  return offers.find((each) => each.kind === clause.condition.kind);
}

export function draftOf(rule: RuleFieldsFragment): Draft {
  return {
    ...rule,
    filters: rule.filters.map(keyed),
    triggers: rule.triggers.map(keyed),
    destinations: rule.destinations.map((each) => {
      const { channel, user, relation } = each;
      const input = channel ? { channelId: channel.id } : user ? { userId: user.id } : { relation };
      return { input: input as RuleDestinationInput, name: destinationName(each) };
    }),
  };
}

/** What must be filled in before the server can judge it. */
export function gapIn(draft: Draft, offer: SourceOffer): string | undefined {
  for (const [part, noun] of [
    ["triggers", "trigger"],
    ["filters", "filter"],
  ] as const) {
    for (const clause of draft[part]) {
      const { condition } = clause;
      const named = `the ${noun} “${CONDITIONS[condition.kind]}”`;
      if (!offerFor(clause, offer[part]))
        return `Remove ${named}, which this source does not take.`;
      if (!condition.values.length) return `Give ${named} a value.`;
      if (namesSuites(condition) && !condition.suiteNames.length) return `Give ${named} a suite.`;
    }
  }
  return draft.destinations.length ? undefined : "Choose a destination.";
}

function clauseInputs(clauses: Clause[], offers: ConditionOffer[]): RuleClauseInput[] {
  return clauses.flatMap((clause) => {
    const offer = offerFor(clause, offers);
    if (!offer) return [];
    const { values, suiteNames } = clause.condition;
    const given =
      isFlag(offer) || (namesSuites(offer) ? { runStatuses: values, suiteNames } : values);
    const condition = { [offer.inputField]: given } as unknown as ConditionInput;
    return { condition, effect: clause.effect, join: clause.join };
  });
}

/** Of a draft without a gap. */
export function inputOf(draft: Draft, offer: SourceOffer): RuleCreateInput {
  return {
    name: draft.name,
    source: draft.source,
    filters: clauseInputs(draft.filters, offer.filters),
    triggers: clauseInputs(draft.triggers, offer.triggers),
    destinations: draft.destinations.map((each) => each.input),
    isEnabled: draft.isEnabled,
    isOnChangeOnly: offer.hasResults && draft.isOnChangeOnly,
    failuresInARow: offer.hasResults ? draft.failuresInARow : 1,
    digest: draft.digest ? { cron: draft.digest.cron, timeZone: draft.digest.timeZone } : null,
  };
}
