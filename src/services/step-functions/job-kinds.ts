import type { JobKind } from "../../core/jobs/jobs.ts";
import type { Launch } from "./executions/launch.ts";

/** Moves a Standard execution on. Its key is the execution's ID. */
export const TURN: JobKind<null> = "step-functions.turn";

export interface CallPayload {
  service: string;
  /** The execution's ID, if its turn has dispatched the call. The task then has no row, unless its reply must be stored. */
  dispatchedBy?: string;
}

/** Makes a Standard task's call that cannot be part of a transaction. Its key is the task's token. */
export const CALL: JobKind<CallPayload> = "step-functions.call";
/** Stops the child of a `.sync` task that was given up. */
export const STOP_CHILD: JobKind<{ arn: string }> = "step-functions.stop-child";
/** Runs an asynchronous Express execution from its start. */
export const EXPRESS: JobKind<{ revisionId: string; launch: Launch }> = "step-functions.express";
/** Moves a Map Run on. Its key is the Map Run's ID. */
export const MAP_RUN: JobKind<null> = "step-functions.map-run";
/** Deletes what belonged to a deleted machine or Map Run. Its key is that ID. */
export const PURGE: JobKind<null> = "step-functions.purge";
/** Deletes executions that closed 90 days ago. There is one such job. */
export const RETENTION: JobKind<null> = "step-functions.retention";
