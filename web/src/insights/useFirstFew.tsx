import { Anchor } from "@mantine/core";
import { useState } from "react";

const STEP = 50;

/** For a long list that the API gives whole. */
export function useFirstFew<Row>(rows: Row[], atFirst: number) {
  const [count, setCount] = useState(atFirst);
  const showMore = rows.length > count && (
    <Anchor
      component="button"
      type="button"
      size="sm"
      w="fit-content"
      onClick={() => setCount(count + STEP)}
    >
      Show {Math.min(rows.length - count, STEP)} more
    </Anchor>
  );
  return { shown: rows.slice(0, count), showMore };
}
