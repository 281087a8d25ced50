import { Button, Group } from "@mantine/core";
import { useElementSize, useMergedRef } from "@mantine/hooks";
import { useEffect, useMemo, useRef, useState } from "react";
import { Link } from "react-router";
import { useArrivals } from "../activity/useArrivals";
import { KindIcon } from "../common/kinds";
import { nameOf } from "../common/links";
import { humanised } from "../common/words";
import type { LineageEntityFragment } from "../generated/graphql";
import { draw, NODE, type Edge } from "./layout";
import { STATE_CHANGES, STATES, statesOf } from "./states";
import classes from "./Graph.module.css";

const LEGIBLE_SCALE = 0.85;
const TALLEST = 480;

interface Props {
  entities: LineageEntityFragment[];
  edges: Edge[];
  focusId: string;
}

/** It scrolls as a page does, so that a thumb on a phone is never caught in it. */
export function Graph({ entities, edges, focusId }: Props) {
  useArrivals({ entityIds: entities.map((it) => it.id), kinds: STATE_CHANGES }, false);
  const [isWhole, setIsWhole] = useState(false);
  // A change of state moves nothing.
  const outline = JSON.stringify([entities.map((it) => it.id), edges]);
  const drawing = useMemo(() => draw(...(JSON.parse(outline) as [string[], Edge[]])), [outline]);
  const states = statesOf(entities, edges);
  const { ref, width: room } = useElementSize<HTMLDivElement>();
  const scroller = useRef<HTMLDivElement>(null);
  const frameRef = useMergedRef(ref, scroller);
  const { width, height, places, paths } = drawing;
  const across = Math.min(1, (room || width) / width);
  const whole = Math.min(across, TALLEST / height);
  const legible = Math.max(across, LEGIBLE_SCALE);
  const scale = isWhole ? whole : legible;

  useEffect(() => {
    const [frame, place] = [scroller.current, places.get(focusId)];
    if (!frame || !place) return;
    frame.scrollTo(
      (place.x + NODE.width / 2) * scale - frame.clientWidth / 3,
      (place.y + NODE.height / 2) * scale - frame.clientHeight / 2,
    );
  }, [places, focusId, scale]);

  const shown = new Set<string>(states.values());
  return (
    <>
      <div ref={frameRef} className={classes.frame} style={{ maxHeight: TALLEST }}>
        <div className={classes.extent} style={{ width: width * scale, height: height * scale }}>
          <div className={classes.canvas} style={{ width, height, scale }}>
            <svg width={width} height={height} aria-hidden>
              <marker id="arrow" refX={6} refY={3} markerWidth={6} markerHeight={6} orient="auto">
                <path d="M0,0L6,3L0,6z" className={classes.arrow} />
              </marker>
              {paths.map(({ edge, shape }) => (
                <path
                  key={edge.join()}
                  d={shape}
                  className={classes.edge}
                  markerEnd="url(#arrow)"
                />
              ))}
            </svg>
            {entities.map((entity) => {
              const [place, state] = [places.get(entity.id), states.get(entity.id) ?? "CLEAR"];
              return (
                <Link
                  key={entity.id}
                  to={`/entities/${entity.id}`}
                  title={entity.name}
                  className={classes.node}
                  data-state={state}
                  aria-current={entity.id === focusId}
                  style={{ left: place?.x, top: place?.y, ...NODE }}
                >
                  <KindIcon kind={entity.kind} />
                  <span>
                    <b>{nameOf(entity)}</b>{" "}
                    <small>{state === "CLEAR" ? humanised(entity.kind) : STATES[state]}</small>
                  </span>
                </Link>
              );
            })}
          </div>
        </div>
      </div>
      <Group gap="4px 16px" fz="xs" c="dimmed">
        {Object.entries(STATES)
          .filter(([state]) => shown.has(state))
          .map(([state, label]) => (
            <span key={state}>
              <span className={classes.swatch} data-state={state} /> {label}
            </span>
          ))}
        {whole < legible && (
          <Button
            variant="default"
            size="compact-xs"
            ml="auto"
            onClick={() => setIsWhole(!isWhole)}
          >
            {isWhole ? "Enlarge" : "Show all"}
          </Button>
        )}
      </Group>
    </>
  );
}
