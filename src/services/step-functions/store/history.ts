// History is stored in chunks, one for each commit, so that a step costs the same however long the history is.
import { bulkInsert } from "../../../core/database/bulk.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { HistoryEvent } from "../interpreter/host.ts";
import type { WorkflowRun } from "../interpreter/run.ts";
import type { Summary } from "./execution-rows.ts";

type StoredEvent = [previousId: number, timeMs: number, type: string, details?: HistoryEvent["details"]];

/** Stands for the same data as the event before had. Most states start with what the last one ended with. */
const SAME_DATA = 0;

type Row = { execution_id: string; last_id: number; events: string };

const INSERT = bulkInsert<Row>("sfn_history", {
  execution_id: "TEXT",
  last_id: "INTEGER",
  events: "TEXT",
});

function dataKey(details: HistoryEvent["details"]): "input" | "output" | undefined {
  return details?.input !== undefined ? "input" : details?.output !== undefined ? "output" : undefined;
}

function encode(events: HistoryEvent[]): string {
  let lastData: unknown;
  return JSON.stringify(
    events.map(({ previousId, timeMs, type, details }): StoredEvent => {
      const key = dataKey(details);
      if (!details) return [previousId, timeMs, type];
      if (key && details[key] === lastData) {
        const shortened = { ...details };
        shortened[key] = SAME_DATA;
        return [previousId, timeMs, type, shortened];
      }
      if (key) lastData = details[key];
      return [previousId, timeMs, type, details];
    }),
  );
}

function decode({ last_id, events }: { last_id: number; events: string }): HistoryEvent[] {
  const stored: StoredEvent[] = JSON.parse(events);
  let lastData: unknown;
  return stored.map(([previousId, timeMs, type, details], at) => {
    const key = dataKey(details);
    if (details && key) {
      if (details[key] === SAME_DATA) details[key] = lastData;
      lastData = details[key];
    }
    return { id: last_id - stored.length + at + 1, previousId, timeMs, type, details };
  });
}

/** Only Standard executions have a history. */
export async function appendHistory(tx: Tx, turns: { execution: Summary; run: WorkflowRun }[]): Promise<void> {
  const rows: Row[] = [];
  for (const { execution, run } of turns) {
    const last = execution.type === "STANDARD" && run.changes.events.at(-1);
    if (last) rows.push({ execution_id: execution.id, last_id: last.id, events: encode(run.changes.events) });
  }
  await tx.runBulk(INSERT, rows);
}

/** Resolves to whether any was left to delete. */
export async function deleteSomeHistory(tx: Tx, executionIds: string[]): Promise<boolean> {
  const some = "SELECT execution_id, last_id FROM sfn_history WHERE execution_id = ANY(?) LIMIT 32";
  return (await tx.run(`DELETE FROM sfn_history WHERE (execution_id, last_id) IN (${some})`, executionIds)) > 0;
}

const CHUNKS_PER_READ = 8;
const CHUNKS = "SELECT last_id, events FROM sfn_history WHERE execution_id = ?";
const FORWARD = `${CHUNKS} AND last_id >= ? ORDER BY last_id LIMIT ${CHUNKS_PER_READ}`;
const BACKWARD = `${CHUNKS} AND last_id <= (SELECT MIN(last_id) FROM sfn_history WHERE execution_id = ? AND last_id >= ?)
  ORDER BY last_id DESC LIMIT ${CHUNKS_PER_READ}`;

/** The events from `fromId` on, in either direction. */
export async function* readHistory(
  reader: Reader,
  executionId: string,
  fromId: number,
  backward: boolean,
): AsyncGenerator<HistoryEvent> {
  let nextId = fromId;
  while (nextId > 0) {
    const values = backward ? [executionId, executionId, nextId] : [executionId, nextId];
    const rows = await reader.all<{ last_id: number; events: string }>(backward ? BACKWARD : FORWARD, ...values);
    for (const row of rows) {
      for (const event of backward ? decode(row).reverse() : decode(row)) {
        if (event.id !== nextId) continue;
        yield event;
        nextId += backward ? -1 : 1;
      }
    }
    if (rows.length < CHUNKS_PER_READ) return;
  }
}
