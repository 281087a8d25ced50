import { Signal } from "../api/signal";
import type { Connection } from "../api/useData";

export const PAGE_SIZE = 50;
/** How far new rows may lengthen the list before its tail is let go. */
const SLACK = 200;
const DRAW_MS = 200;
const RETRY_MS = 3_000;

export interface Sorted {
  id: string;
  sortKey: string;
  version?: number;
}

export interface Change<Row> {
  id: string;
  row?: Row | null;
  isMatch: boolean;
}

export interface Feed<Row> {
  page(after?: string | null): Promise<Connection<Row> & { eventCursor: string }>;
  follow(
    cursor: () => string,
    onBatch: (batch: { cursor: string; isReset: boolean; events: Change<Row>[] }) => void,
  ): () => void;
}

export interface Line<Row> {
  row: Row;
  /** It has left the list, and keeps its place only while the list is held. */
  isGone: boolean;
}

export interface Drawn<Row> {
  /** Undefined until the first page is in. */
  lines?: Line<Row>[];
  /** New rows that wait for the list to be let go, of which there may be more still. */
  waitingCount: number;
  hasMore: boolean;
  /** The place in the log up to which the person has seen everything. */
  seenCursor: string;
  problem?: string;
}

const newestFirst = (a: Sorted, b: Sorted) => (a.sortKey < b.sortKey ? 1 : -1);

/** The top of a list, kept equal to a fresh query. While it is held, no row changes its place. */
export class LiveList<Row extends Sorted> {
  readonly drawn = new Signal<Drawn<Row>>({ waitingCount: 0, hasMore: false, seenCursor: "" });
  #rows = new Map<string, Row>();
  #lines = new Map<string, Line<Row>>();
  /** What sorts below this has not been read. Empty when all has. */
  #floor = "";
  /** Undefined once the tail has been let go. */
  #nextPage: string | null | undefined;
  #pageCount = 1;
  #cursor = "";
  #isHeld = false;
  /** Changes that came while a page was on its way, and may be newer than it. */
  #meanwhile: Change<Row>[] | undefined;
  #reading = 0;
  #unfollow = () => {};
  #drawTimer: number | undefined;
  #retryTimer: number | undefined;

  constructor(private readonly feed: Feed<Row>) {}

  stop = () => {
    this.#reading++;
    this.#unfollow();
    this.#meanwhile = undefined;
    window.clearTimeout(this.#drawTimer);
    window.clearTimeout(this.#retryTimer);
    this.#drawTimer = undefined;
  };

  read = async () => {
    this.stop();
    const reading = this.#reading;
    this.#meanwhile = [];
    try {
      let last = await this.feed.page();
      const [rows, cursor] = [[...last.nodes], last.eventCursor];
      while (rows.length < this.#pageCount * PAGE_SIZE && last.pageInfo.hasNextPage) {
        last = await this.feed.page(last.pageInfo.endCursor);
        rows.push(...last.nodes);
      }
      if (reading !== this.#reading) return;
      this.#rows = new Map();
      this.#cursor = cursor;
      this.#take({ ...last, nodes: rows });
      this.#follow();
    } catch (error) {
      if (reading === this.#reading) this.#fail(error as Error);
    }
  };

  loadMore = async () => {
    if (this.#meanwhile || !this.#floor) return;
    this.#pageCount = Math.floor(Math.max(this.#rows.size, this.#lines.size) / PAGE_SIZE) + 1;
    if (this.#nextPage === undefined) return this.read();
    const reading = this.#reading;
    this.#meanwhile = [];
    try {
      const page = await this.feed.page(this.#nextPage);
      if (reading === this.#reading) this.#take(page);
    } catch (error) {
      if (reading === this.#reading) this.#fail(error as Error);
    }
  };

  hold = (isHeld: boolean) => {
    if (isHeld === this.#isHeld) return;
    this.#isHeld = isHeld;
    if (!isHeld) this.settle();
  };

  /** Puts every row in its place, held or not. */
  settle = () => {
    if (this.#cursor) this.#draw(false);
  };

  #fail({ message }: Error) {
    this.drawn.set({ ...this.drawn.value, problem: message });
    this.#retryTimer = window.setTimeout(this.read, RETRY_MS);
  }

  #follow() {
    this.#unfollow = this.feed.follow(
      () => this.#cursor,
      ({ cursor, isReset, events }) => {
        if (isReset) return void this.read();
        this.#cursor = cursor;
        this.#meanwhile?.push(...events);
        events.forEach(this.#apply);
        if (events.length) this.#drawTimer ??= window.setTimeout(() => this.#draw(), DRAW_MS);
      },
    );
  }

  #take({ nodes, pageInfo }: Connection<Row>) {
    const bottom = [...this.#lines.values()].at(-1)?.row.sortKey;
    this.#floor = (pageInfo.hasNextPage && nodes.at(-1)?.sortKey) || "";
    this.#nextPage = pageInfo.endCursor ?? null;
    for (const row of nodes) {
      this.#rows.set(row.id, row);
      if (this.#lines.has(row.id) || (bottom && row.sortKey < bottom)) {
        this.#lines.set(row.id, { row, isGone: false });
      }
    }
    this.#meanwhile?.forEach(this.#apply);
    this.#meanwhile = undefined;
    for (const [id, { row }] of this.#lines) {
      const isGone = !this.#rows.has(id) && row.sortKey >= this.#floor;
      if (isGone) this.#lines.set(id, { row, isGone });
    }
    this.drawn.value = { ...this.drawn.value, problem: undefined };
    this.#draw();
  }

  #apply = ({ id, row, isMatch }: Change<Row>) => {
    const line = this.#lines.get(id);
    const known = this.#rows.get(id) ?? line?.row;
    if (row?.version && known?.version && row.version < known.version) return;
    if (isMatch && row && row.sortKey >= this.#floor) this.#rows.set(id, row);
    else this.#rows.delete(id);
    // The id of an incident that was merged away gives the survivor, which has a line of its own.
    if (line) this.#lines.set(id, { row: row?.id === id ? row : line.row, isGone: !isMatch });
  };

  #draw(isHeld = this.#isHeld && this.#lines.size > 0) {
    window.clearTimeout(this.#drawTimer);
    this.#drawTimer = undefined;
    const rows = [...this.#rows.values()].sort(newestFirst);
    const tail = this.#meanwhile ? [] : rows.splice(this.#pageCount * PAGE_SIZE + SLACK);
    if (tail.length) {
      tail.forEach((row) => this.#rows.delete(row.id));
      [this.#floor, this.#nextPage] = [rows.at(-1)?.sortKey ?? "", undefined];
    }
    if (!isHeld) this.#lines = new Map(rows.map((row) => [row.id, { row, isGone: false }]));
    const before = this.drawn.value;
    this.drawn.set({
      lines: [...this.#lines.values()],
      waitingCount: rows.filter((row) => !this.#lines.has(row.id)).length,
      hasMore: this.#floor !== "",
      seenCursor: isHeld ? before.seenCursor : this.#cursor,
      problem: before.problem,
    });
  }
}
