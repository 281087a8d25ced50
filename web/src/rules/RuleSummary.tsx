import { Fragment } from "react";
import { counted } from "../common/words";
import type {
  ConditionOffer,
  RuleClauseFieldsFragment,
  RuleFieldsFragment,
} from "../generated/graphql";
import { isFlag, offerFor, type SourceOffer } from "./draft";
import classes from "./rules.module.css";
import { CONDITIONS, destinationName, effectsOf, optionName, SCHEDULES } from "./wording";

const MOST_NAMES = 6;

function listed(names: string[], separator: string): string {
  const rest = names.length - MOST_NAMES;
  const shown = rest > 0 ? [...names.slice(0, MOST_NAMES), counted(rest, "other")] : names;
  return shown.join(separator);
}

function Clause({ clause, offer }: { clause: RuleClauseFieldsFragment; offer?: ConditionOffer }) {
  const { kind, values, suiteNames } = clause.condition;
  const isYesOrNo = Boolean(offer && isFlag(offer));
  const effect = effectsOf(kind, isYesOrNo)[clause.effect];
  const names = offer?.options.length ? values.map(optionName) : values;
  return (
    <span className={classes.clause}>
      {CONDITIONS[kind]}
      {isYesOrNo ? ": " : ` ${effect} `}
      <b>{isYesOrNo ? effect : listed(names, " or ")}</b>
      {suiteNames.length > 0 && (
        <>
          {" "}
          in <b>{listed(suiteNames, " or ")}</b>
        </>
      )}
    </span>
  );
}

/** Clauses join from left to right, which brackets show wherever the join changes. */
function Clauses({
  of,
  offers = [],
}: {
  of: RuleClauseFieldsFragment[];
  offers?: ConditionOffer[];
}) {
  const closesBefore = of.map((each, n) => n > 1 && each.join !== of[n - 1]?.join);
  return (
    <>
      {"( ".repeat(closesBefore.filter(Boolean).length)}
      {of.map((each, n) => (
        <Fragment key={n}>
          {closesBefore[n] && " )"}
          {n > 0 && ` ${each.join.toLowerCase()} `}
          <Clause clause={each} offer={offerFor(each, offers)} />
        </Fragment>
      ))}
    </>
  );
}

export function RuleSummary({ rule, offers }: { rule: RuleFieldsFragment; offers: SourceOffer[] }) {
  const offer = offers.find((each) => each.source === rule.source);
  const { digest } = rule;
  const notes = [
    rule.failuresInARow > 1 && `from ${rule.failuresInARow} failures in a row`,
    rule.isOnChangeOnly && "only when the status changes",
  ].filter(Boolean);
  return (
    <dl className={classes.summary}>
      <dt>When</dt>
      <dd>
        {rule.triggers.length ? (
          <Clauses of={rule.triggers} offers={offer?.triggers} />
        ) : (
          "Any event"
        )}
        {notes.map((each) => ` · ${each}`)}
      </dd>
      {rule.filters.length > 0 && (
        <>
          <dt>Where</dt>
          <dd>
            <Clauses of={rule.filters} offers={offer?.filters} />
          </dd>
        </>
      )}
      <dt>Tell</dt>
      <dd>
        {listed(rule.destinations.map(destinationName), ", ")}
        {digest && ` · Digest: ${SCHEDULES[digest.cron] ?? digest.cron}, ${digest.timeZone}`}
      </dd>
    </dl>
  );
}
