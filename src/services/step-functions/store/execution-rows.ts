// An execution, and how it is laid out in its row.
import { DAY_MS } from "../../../core/time/clock.ts";
import type { Launch } from "../executions/launch.ts";
import type { ExecutionOutcome, Frame } from "../interpreter/frame.ts";
import { parseJson, toJson } from "../language/json.ts";

export const RETENTION_MS = 90 * DAY_MS;

export const STATUSES = ["RUNNING", "SUCCEEDED", "FAILED", "TIMED_OUT", "ABORTED", "PENDING_REDRIVE"] as const;
export type Status = (typeof STATUSES)[number];

/** An execution without its data, as lists show it. */
export interface Summary extends Omit<Launch, "input" | "mocks"> {
  id: string;
  machineId: string;
  listId: string;
  revisionId: string;
  status: Status;
  startMs: number;
  /** When it stopped or, while it runs, when it was started or redriven. */
  sortMs: number;
  /** Counts its commits. A turn commits only if this has not changed since the turn read it. */
  turn: number;
  eventCount: number;
  /** For a Map Run's child: the items in its batch. */
  itemCount: number;
  redriveCount: number;
  /** The latest first. */
  redrives?: { timeMs: number; clientToken?: string }[];
}

export interface Execution extends Summary, Launch {
  outcome?: ExecutionOutcome;
  /** Kept after a failure too, for a redrive. */
  root?: Frame;
}

export type Row = ReturnType<typeof toRow>;

/** A name that a user gives cannot hold a slash, so a Map Run's children never collide with one. */
export function storedName(name: string, label: string | undefined): string {
  return label === undefined ? name : `${label}/${name}`;
}

export function toRow(execution: Execution) {
  const { type, arn, name, traceHeader, trace, child, redrives, outcome, root, mocks } = execution;
  const succeeded = outcome?.status === "SUCCEEDED";
  return {
    id: execution.id,
    machine_id: execution.machineId,
    name: storedName(name, child?.label),
    list_id: execution.listId,
    revision_id: execution.revisionId,
    status: execution.status,
    start_ms: execution.startMs,
    sort_ms: execution.sortMs,
    // A child goes with its parent, whose Map Run may still need its result.
    expires_ms: outcome && !child ? execution.sortMs + RETENTION_MS : null,
    turn: execution.turn,
    event_count: execution.eventCount,
    item_count: execution.itemCount,
    redrive_count: execution.redriveCount,
    version_arn: execution.versionArn ?? null,
    alias_arn: execution.aliasArn ?? null,
    details: JSON.stringify({ type, arn, name, traceHeader, trace, child, redrives }),
    /** The output of a success, or the error and cause of anything else. */
    result: succeeded ? outcome.output : outcome ? JSON.stringify(outcome) : null,
    progress: succeeded ? null : toJson({ root, mocks }),
    input: execution.input,
  };
}

export function toSummary(row: Row): Summary {
  return {
    id: row.id,
    machineId: row.machine_id,
    listId: row.list_id,
    revisionId: row.revision_id,
    status: row.status,
    startMs: row.start_ms,
    sortMs: row.sort_ms,
    turn: row.turn,
    eventCount: row.event_count,
    itemCount: row.item_count,
    redriveCount: row.redrive_count,
    versionArn: row.version_arn ?? undefined,
    aliasArn: row.alias_arn ?? undefined,
    ...JSON.parse(row.details),
  };
}

export function toExecution(row: Row): Execution {
  const { status, result, progress, input } = row;
  const outcome =
    status === "SUCCEEDED" ? { status, output: result } : result === null ? undefined : JSON.parse(result);
  const underWay = progress === null ? undefined : (parseJson(progress) as object);
  return Object.assign(toSummary(row), { input, outcome }, underWay);
}
