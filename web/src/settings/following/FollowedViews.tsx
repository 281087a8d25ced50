import { Select, Switch } from "@mantine/core";
import { useEffect, useState } from "react";
import { useAction } from "../../api/useAction";
import { useData } from "../../api/useData";
import { PageLink } from "../../common/links";
import { Section } from "../../common/Page";
import { Rows, TitledRow } from "../../common/Rows";
import { Await } from "../../common/states";
import { graphql } from "../../generated";
import type { AlertView } from "../../generated/graphql";
import { useViewer } from "../../session/viewer";
import { UnlessMailing, UnlessSending, Warning } from "../parts/warnings";

const FOLLOWED = graphql(`
  query SettingsFollowedViews {
    followedViews {
      view
      isLive
      digestHour
    }
  }
`);

const SET = graphql(`
  mutation SettingsFollowedViewSet($input: FollowedViewSetInput!) {
    followedViewSet(input: $input) {
      userErrors {
        message
      }
    }
  }
`);

const VIEWS: { view: AlertView; title: string; about: string }[] = [
  { view: "MY_OBJECTS", title: "My Objects", about: "Alerts on what you own" },
  { view: "UPSTREAM", title: "Upstream", about: "Alerts on what yours depends on" },
  { view: "DOWNSTREAM", title: "Downstream", about: "Alerts on what depends on yours" },
  { view: "ALL", title: "All", about: "Every alert that you can see" },
];

const LOCAL = new Intl.DateTimeFormat("en-GB", {
  hour: "2-digit",
  minute: "2-digit",
  timeZoneName: "short",
});

/** The hour is kept in UTC, so the reader's own time is only today's. */
function digestAt(hour: number) {
  const utc = `${String(hour).padStart(2, "0")}:00`;
  const local = LOCAL.format(new Date().setUTCHours(hour, 0));
  return {
    value: String(hour),
    label: `Digest at ${utc} UTC${local.startsWith(utc) ? "" : ` (${local})`}`,
  };
}

const DIGESTS = [
  { value: "none", label: "No daily digest" },
  ...Array.from({ length: 24 }, (_, hour) => digestAt(hour)),
];

type Props = (typeof VIEWS)[number] & { isLive: boolean; digestHour: number | null };

function ViewRow({ view, title, about, isLive, digestHour }: Props) {
  const { email, owners } = useViewer();
  const set = useAction(SET);
  // A second change builds on the first, which the server may not have shown yet.
  const [shown, setShown] = useState({ isLive, digestHour });
  useEffect(() => setShown({ isLive, digestHour }), [isLive, digestHour]);
  const isDisabled = !email && !isLive && digestHour === null;

  async function change(wanted: Partial<typeof shown>) {
    const next = { ...shown, ...wanted };
    setShown(next);
    if (!(await set.run({ input: { view, ...next } }))) setShown({ isLive, digestHour });
  }

  return (
    <TitledRow
      title={title}
      facts={[about, view !== "ALL" && !owners.length && "Empty until you act for an owner"]}
      actions={
        <>
          <Switch
            label="As it happens"
            aria-label={`${title}: as it happens`}
            mr="xs"
            disabled={isDisabled}
            checked={shown.isLive}
            onChange={(event) => change({ isLive: event.target.checked })}
          />
          <Select
            size="xs"
            w={{ base: 170, sm: 270 }}
            aria-label={`${title}: daily digest`}
            data={DIGESTS}
            allowDeselect={false}
            disabled={isDisabled}
            value={String(shown.digestHour ?? "none")}
            onChange={(hour) => change({ digestHour: hour === "none" ? null : Number(hour) })}
          />
        </>
      }
    />
  );
}

export function FollowedViews() {
  const { email, isAdmin } = useViewer();
  return (
    <Section
      title="Views that you follow"
      about={`Each alert as it happens, or a daily digest of what is still open, mailed to ${email ?? "you"}.`}
    >
      <UnlessSending />
      <UnlessMailing />
      {!email && (
        <Warning>
          You have no email address, so nothing can be mailed to you.{" "}
          {isAdmin ? (
            <PageLink to="/settings/users">Add one to your user.</PageLink>
          ) : (
            "Ask an admin to add one."
          )}
        </Warning>
      )}
      <Await of={useData(FOLLOWED, {})}>
        {({ followedViews }) => (
          <Rows>
            {VIEWS.map((each) => {
              const followed = followedViews.find((it) => it.view === each.view);
              return (
                <ViewRow
                  key={each.view}
                  {...each}
                  isLive={followed?.isLive ?? false}
                  digestHour={followed?.digestHour ?? null}
                />
              );
            })}
          </Rows>
        )}
      </Await>
    </Section>
  );
}
