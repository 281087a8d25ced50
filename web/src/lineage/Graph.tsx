import { Group } from "@mantine/core";
import { useElementSize } from "@mantine/hooks";
import { useEffect, useMemo } from "react";
import { Link } from "react-router";
import { nameOf } from "../common/links";
import { humanised } from "../common/words";
import { KindIcon } from "../entity/kinds";
import type { LineageEntityFragment } from "../generated/graphql";
import classes from "./Graph.module.css";
import { draw, NODE, type Edge } from "./layout";
import { STATES, statesOf } from "./states";

const LEGIBLE_SCALE = 0.85;

interface Props {
  entities: LineageEntityFragment[];
  edges: Edge[];
  focusId: string;
  isWhole: boolean;
}

/** It scrolls as a page does, so that a thumb on a phone is never caught in it. */
export function Graph({ entities, edges, focusId, isWhole }: Props) {
  // A change of state moves nothing.
  const outline = JSON.stringify([entities.map((it) => it.id), edges]);
  const drawing = useMemo(() => draw(...(JSON.parse(outline) as [string[], Edge[]])), [outline]);
  const states = statesOf(entities, edges);
  const { ref, width: room } = useElementSize<HTMLDivElement>();
  const { width, height, places, paths } = drawing;
  const scale = Math.min(1, Math.max((room || width) / width, isWhole ? 0 : LEGIBLE_SCALE));

  useEffect(() => {
    const frame = document.getElementById(`lineage-${focusId}`);
    const place = places.get(focusId);
    if (!frame || !place) return;
    frame.scrollTo(
      (place.x + NODE.width / 2) * scale - frame.clientWidth / 3,
      (place.y + NODE.height / 2) * scale - frame.clientHeight / 2,
    );
  }, [places, focusId, scale]);

  const shown = new Set<string>(states.values());
  return (
    <>
      <div ref={ref} id={`lineage-${focusId}`} className={classes.frame}>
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
      <Group gap="md" fz="xs" c="dimmed" aria-hidden>
        {Object.entries(STATES)
          .filter(([state]) => shown.has(state))
          .map(([state, label]) => (
            <span key={state}>
              <span className={classes.swatch} data-state={state} /> {label}
            </span>
          ))}
      </Group>
    </>
  );
}
