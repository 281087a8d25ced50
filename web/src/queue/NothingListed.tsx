import { Button } from "@mantine/core";
import { IconCircleCheck, IconFilterOff, IconPlug, IconUsers } from "@tabler/icons-react";
import { useSessionStorage } from "@mantine/hooks";
import { useEffect } from "react";
import { Link, useNavigate } from "react-router";
import { useData } from "../api/useData";
import { Await, Empty } from "../common/states";
import { graphql } from "../generated";
import { useViewer } from "../session/viewer";
import type { Address } from "./address";
import { HowToGetViews } from "./ViewTabs";

const ESTATE = graphql(`
  query QueueEstate {
    entities(first: 1) {
      totalCount
    }
    channels(first: 1) {
      totalCount
    }
  }
`);

function NothingConnected({ isUntouched }: { isUntouched: boolean }) {
  const { isAdmin } = useViewer();
  const navigate = useNavigate();
  const [wasGuided, setWasGuided] = useSessionStorage({
    key: "guided",
    defaultValue: false,
    getInitialValueInEffect: false,
  });
  useEffect(() => {
    if (!isAdmin || !isUntouched || wasGuided) return;
    setWasGuided(true);
    void navigate("/start", { replace: true });
  }, [isAdmin, isUntouched, wasGuided, setWasGuided, navigate]);
  return (
    <Empty
      icon={IconPlug}
      title="Nothing reports to Tocsin yet"
      action={
        isAdmin && (
          <Button component={Link} to="/start">
            Connect a pipeline
          </Button>
        )
      }
    >
      {isAdmin
        ? "Connect dbt, Airflow or any script, and its failures will show here."
        : "Once an admin connects a pipeline, its failures will show here."}
    </Empty>
  );
}

export function NothingListed({ address }: { address: Address }) {
  const hasOwners = useViewer().owners.length > 0;
  const estate = useData(ESTATE, {});
  if (address.view !== "ALL" && !hasOwners) {
    return (
      <Empty icon={IconUsers} title="You own nothing yet">
        <HowToGetViews />
      </Empty>
    );
  }
  if (address.filterCount) {
    const reset = (
      <Button variant="default" onClick={address.clearFilters}>
        Reset the filters
      </Button>
    );
    return <Empty icon={IconFilterOff} title="No alerts match" action={reset} />;
  }
  return (
    <Await of={estate}>
      {({ entities, channels }) =>
        entities.totalCount ? (
          <Empty icon={IconCircleCheck} title="All clear">
            Nothing is open here. New alerts appear as they happen.
          </Empty>
        ) : (
          <NothingConnected isUntouched={!channels.totalCount} />
        )
      }
    </Await>
  );
}
