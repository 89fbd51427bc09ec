import type { Tx } from "../database/types.ts";
import type { Log } from "../log.ts";
import type { Clock } from "../time/clock.ts";
import { excerptOf, withoutSecrets } from "./excerpt.ts";
import { FailurePrinter } from "./failure-printer.ts";
import { KnownSecrets } from "./known-secrets.ts";
import { Sampler } from "./sampler.ts";
import type { StepEnd, StepStart, TraceStep } from "./step.ts";
import { StepBuffer, type StepStore } from "./step-buffer.ts";
import {
  belowStep,
  headerOf,
  hiddenIn,
  hidesPayloads,
  hiding,
  isSampledOut,
  newStepId,
  newTrace,
  stepIdOf,
  type Trace,
  traceIdOf,
  withHeader,
} from "./trace.ts";

const MAX_REASON_CHARS = 1000;
const MAX_IDS = 100;

export interface OpenStep {
  /** Pass it on to whatever this step sets off. */
  trace: Trace;
  /** With a transaction, the step is recorded only if that commits. */
  end(end: StepEnd, tx?: Tx): void;
}

/** Records the steps of traces. Callers never wait for it, and a crash may lose the last steps. */
export class Tracer {
  readonly secrets = new KnownSecrets();
  readonly #clock: Clock;
  readonly #sampler = new Sampler();
  readonly #printer: FailurePrinter;
  readonly #buffer: StepBuffer;
  /** The step of each function that is running on this node, by the access key of its environment. */
  readonly #running = new Map<string, Trace>();

  constructor(clock: Clock, log: Log, store: StepStore) {
    this.#clock = clock;
    this.#printer = new FailurePrinter(log);
    this.#buffer = new StepBuffer(log, store);
  }

  /** The same trace or, for work that has none yet, a new one. */
  ensure(trace: Trace | undefined): Trace {
    if (trace && traceIdOf(trace)) return trace;
    return newTrace(this.#sampler.nextId(), headerOf(trace));
  }

  /** Until the returned function is called, what is signed with this key belongs below the trace's step. */
  claimCalls(accessKeyId: string, trace: Trace): () => void {
    this.#running.set(accessKeyId, trace);
    return () => void this.#running.delete(accessKeyId);
  }

  /** The trace of a request. Some clients send no header, and the X-Ray SDK names a parent that only it knows. */
  ofRequest(given: Trace | undefined, accessKeyId: string | undefined): Trace | undefined {
    const running = accessKeyId && this.#running.get(accessKeyId);
    if (!running || (given && traceIdOf(given) !== traceIdOf(running))) return given;
    return withHeader(running, headerOf(given) ?? "");
  }

  /** Whether a step that does not fail would be recorded. Ask before working out an explanation that costs time. */
  keeps(trace: Trace | undefined): boolean {
    const id = traceIdOf(trace);
    return id !== undefined && !isSampledOut(id);
  }

  /** Begins a step, and a trace if there is none. For a batch, give the traces of the other messages as `others`. */
  begin(given: Trace | undefined, start: StepStart, others: readonly (Trace | undefined)[] = []): OpenStep {
    // What the batch sets off must be found from every trace that is kept.
    const chosen = this.keeps(given) ? (given as Trace) : (others.find((one) => this.keeps(one)) ?? this.ensure(given));
    const trace = others.length > 0 ? hiding(chosen, [given, ...others].flatMap(hiddenIn)) : chosen;
    const isKept = this.keeps(trace);
    const id = isKept ? newStepId() : undefined;
    const startedMs = this.#clock.nowMs();
    const startedAt = performance.now();
    return {
      trace: id ? belowStep(trace, id) : trace,
      end: (end, tx) => {
        if (!isKept && end.outcome !== "failed") return;
        const step = describe(
          this.secrets,
          trace,
          id ?? newStepId(),
          start,
          end,
          startedMs,
          performance.now() - startedAt,
        );
        const record = (): void => {
          this.#buffer.add(step);
          if (others.length > 0) this.#addToBatch(step, [given, ...others]);
          if (end.outcome === "failed" && !end.quiet) this.#printer.print(step);
        };
        if (tx) tx.afterCommit(record);
        else record();
      },
    };
  }

  /** Records a step that takes no time. Returns the trace for what it sets off. */
  note(trace: Trace | undefined, step: StepStart & StepEnd, tx?: Tx): Trace {
    const open = this.begin(trace, step);
    open.end(step, tx);
    return open.trace;
  }

  /** Stores what was recorded so far. Readers call it first. */
  flush(): Promise<void> {
    return this.#buffer.flush();
  }

  close(): Promise<void> {
    this.#printer.printRepeats();
    return this.#buffer.close();
  }

  /** Gives each other trace of a batch its copy of the step. */
  #addToBatch(step: TraceStep, batch: readonly (Trace | undefined)[]): void {
    const reached = new Set([step.traceId]);
    for (const trace of batch) {
      const traceId = traceIdOf(trace);
      if (!trace || !traceId || reached.has(traceId) || (isSampledOut(traceId) && step.outcome !== "failed")) continue;
      reached.add(traceId);
      // Without the payload, or a search for one message's text would find all that shared its batch.
      const copy = { ...step, payload: undefined, payloadCut: undefined };
      this.#buffer.add({ ...copy, traceId, parentId: stepIdOf(trace), continuedIn: step.traceId });
    }
  }
}

function describe(
  known: KnownSecrets,
  trace: Trace,
  id: string,
  { action, resource, payload, attempt }: StepStart,
  { outcome, error, reason, ids = [], logs, executionArn }: StepEnd,
  startedMs: number,
  durationMs: number,
): TraceStep {
  const hidden = hiddenIn(trace);
  const kept = hidesPayloads(trace) ? undefined : payload;
  const content = typeof kept === "function" ? kept() : kept;
  const excerpt = content === undefined ? undefined : excerptOf(content, hidden, known);
  return {
    traceId: traceIdOf(trace) ?? "",
    id,
    parentId: stepIdOf(trace),
    action,
    resource: withoutSecrets(
      resource.slice(0, MAX_REASON_CHARS),
      hidden,
      resource.startsWith("arn:") ? undefined : known,
    ),
    startedMs,
    durationMs: Math.round(durationMs * 10) / 10,
    attempt,
    outcome,
    error: error && known.hideIn(error.slice(0, MAX_REASON_CHARS)),
    reason: reason && withoutSecrets(reason.slice(0, MAX_REASON_CHARS), hidden, known),
    payload: excerpt?.payload,
    payloadCut: excerpt?.payloadCut,
    ids: ids.slice(0, MAX_IDS).filter((one) => one !== undefined),
    logs,
    executionArn,
  };
}
