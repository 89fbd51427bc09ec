// A turn that leaves its execution waiting for one function asks for an environment before it commits. If one is there in
// time, the turn's own commit dispatches the call, and the call's job is all that it stores for it. That job goes on from
// the turn in memory. So a line of such tasks costs one commit for each.
import type { Tx } from "../../../core/database/types.ts";
import { DAY_MS } from "../../../core/time/clock.ts";
import type { Slot } from "../../lambda/port.ts";
import type { Context } from "../context.ts";
import { bytesOfRun, LARGEST_PAYLOAD_BYTES } from "../executions/memory.ts";
import { executionCaller } from "../executions/tracing.ts";
import { callerOf } from "../integrations/calls.ts";
import { acquireFunction, isInvocation } from "../integrations/functions.ts";
import { type CallRequest, ROOT } from "../interpreter/frame.ts";
import { CALL } from "../job-kinds.ts";
import { patternOf } from "../language/resources.ts";
import type { Revision } from "../machines/revisions.ts";
import type { Execution } from "../store/execution-rows.ts";
import { findExecution } from "../store/executions.ts";
import { executionAfter } from "./commit.ts";
import type { Turn } from "./turn.ts";

/** What the call's job keeps of the turn. */
export interface ReadyCall {
  request: CallRequest;
  revision: Revision;
  /** As the turn has left it. */
  execution: Execution;
  slot: Promise<Slot>;
  bytes: number;
  /** Whether the task has no row, and the execution no job of its own. */
  hasOnlyJob: boolean;
}

/** Runs `commit`, which stores the turn. */
export async function withHeadStart<T>(context: Context, turn: Turn, commit: () => Promise<T>): Promise<T> {
  const call = callAhead(context, turn);
  if (!call) return commit();
  const { arn, name } = turn.execution;
  // A start that will be refused for its name would take the function's concurrency from others, if only for a moment.
  const isTaken =
    turn.hasChosenName && (await findExecution(context.db, turn.revision.region, turn.revision.name, name));
  if (isTaken || context.startingAhead.has(arn)) return commit();
  context.startingAhead.add(arn);
  turn.headStart = new HeadStart(context, turn, call.request, call.bytes);
  try {
    return await commit();
  } finally {
    context.startingAhead.delete(arn);
    turn.headStart.releaseUnlessTaken();
  }
}

/** The turn's call, if it is fit for a head start. */
function callAhead({ jobs }: Context, { run }: Turn): Pick<ReadyCall, "request" | "bytes"> | undefined {
  const [request, another] = run.changes.startedTasks;
  if (!request || another || "mapRunArn" in request) return undefined;
  // A branch's task is not the whole execution's, and may have been abandoned already.
  if (request.token !== run.frames.get(ROOT)?.task?.token) return undefined;
  if (!isInvocation(request) || patternOf(request.resource) !== "response") return undefined;
  if (!jobs.startsAtOnce(CALL)) return undefined;
  // A job that outgrows what it was assumed to hold may be put back in line, which a dispatched call cannot be.
  const bytes = bytesOfRun(run, [request.parameters]);
  return bytes > LARGEST_PAYLOAD_BYTES ? undefined : { request, bytes };
}

export class HeadStart {
  readonly #context: Context;
  readonly #turn: Turn;
  readonly #request: CallRequest;
  readonly #bytes: number;
  readonly #slot: Promise<Slot>;
  #isReady = false;
  #isDispatched = false;

  constructor(context: Context, turn: Turn, request: CallRequest, bytes: number) {
    const caller = callerOf(request, executionCaller(turn.revision, turn.execution.trace));
    this.#context = context;
    this.#turn = turn;
    this.#request = request;
    this.#bytes = bytes;
    this.#slot = acquireFunction(context, request, caller);
    // A refusal is the task's result, which the call's job reports.
    this.#slot.then(
      () => (this.#isReady = true),
      () => {},
    );
    context.headStarts.set(request.token, this);
  }

  /** Resolves to false, with nothing written, if the call must be stored and dispatched as any other. */
  async tryDispatch(tx: Tx): Promise<boolean> {
    const { jobs } = this.#context;
    const payload = { service: "lambda", dispatchedBy: this.#turn.execution.id };
    this.#isDispatched = this.#isReady && (await jobs.startWithCommit(tx, CALL, this.#request.token, payload));
    return this.#isDispatched;
  }

  /** Whether the call is sure to bring a turn before that time. A function runs for 15 minutes at most. */
  endsBefore(timeMs: number): boolean {
    return this.#isDispatched && timeMs > this.#turn.run.nowMs + DAY_MS;
  }

  /** For the call's job, which from now on answers for the slot. One that starts with the commit does so at once. */
  take(): ReadyCall {
    const [request, turn] = [this.#request, this.#turn];
    this.#context.headStarts.delete(request.token);
    return {
      request,
      revision: turn.revision,
      execution: executionAfter(turn),
      slot: this.#slot,
      bytes: this.#bytes,
      hasOnlyJob: this.endsBefore(turn.run.dueMs()),
    };
  }

  releaseUnlessTaken(): void {
    if (!this.#context.headStarts.delete(this.#request.token)) return;
    this.#slot.then(
      (slot) => slot.release(),
      () => {},
    );
  }
}
