// An execution environment: one runtime, serving one invocation at a time.
//
//   init -> idle <-> invoking, and from any of them -> dead
//
// An environment whose init failed is dead but still takes one `invoke`, which reports that failure.

import type { InvocationHeader } from "../../../../runtimes/protocol.ts";
import type { LogPlace } from "../../../core/trace/step.ts";
import type { InvocationResult, ResponseSink } from "../port.ts";
import type { FunctionLog, Report } from "./function-log.ts";
import { type Outcome, outcomeOf } from "./outcome.ts";
import { ResponseCollector } from "./response-collector.ts";
import type { Answer, Runtime, RuntimeEvents, ShutdownReason } from "./runtime.ts";
import { startTimeLimit } from "./time-limit.ts";

const INIT_LIMIT_MS = 10_000;
const PROVISIONED_INIT_LIMIT_MS = 130_000;
/** The C library keeps every value that the trace variable ever had, so a process must not live for ever. */
const MAX_INVOCATIONS = 100_000;
/** In real time. An environment's credentials outlast this. */
export const MAX_AGE_MS = 12 * 3_600_000;

export interface EnvironmentSettings {
  accessKeyId: string;
  version: string;
  memoryMb: number;
  timeoutMs: number;
  /** False under a debugger. */
  enforceTimeout: boolean;
  provisioned: boolean;
  log: FunctionLog;
  logStream: { group: string; stream: string };
  launch(events: RuntimeEvents): Runtime;
}

/** An environment knows nothing of traces. */
export interface Execution extends Omit<InvocationResult, "trace">, Omit<Report, "memoryMb" | "failure"> {
  logs: LogPlace;
  /** Set if extensions are still at work. The environment is busy until this gives the final figures. */
  remainder?: Promise<Execution>;
}

export class Environment {
  readonly provisioned: boolean;
  readonly accessKeyId: string;
  readonly createdAtMs = performance.now();
  /** Called once, whatever the cause. */
  onDeath: (() => void) | undefined;
  readonly #settings: EnvironmentSettings;
  readonly #createdMs = Date.now();
  #runtime: Runtime | undefined;
  /** Ends the phase under way. Undefined stands for a successful init. */
  #endPhase: ((answer: Answer | undefined) => void) | undefined;
  /** Gives the caller the handler's answer while extensions go on. */
  #reply: ((answer: Answer) => void) | undefined;
  #settling = false;
  /** Why the runtime died, where no phase has reported it. */
  #lastWords: Answer | undefined;
  #initializing = true;
  #dead = false;
  #initMs: number | undefined;
  /** The time of an init that was redone inside the first invocation. */
  #carriedMs = 0;
  #invocations = 0;
  #sink: ResponseSink | undefined;
  #stream: ResponseCollector | undefined;

  constructor(settings: EnvironmentSettings) {
    this.#settings = settings;
    this.provisioned = settings.provisioned;
    this.accessKeyId = settings.accessKeyId;
  }

  get dead(): boolean {
    return this.#dead;
  }

  get tooOld(): boolean {
    return Date.now() - this.#createdMs > MAX_AGE_MS;
  }

  get peakMb(): number {
    return this.#runtime?.peakMb ?? 0;
  }

  async init(): Promise<void> {
    const { provisioned, timeoutMs } = this.#settings;
    const limitMs = provisioned ? Math.max(PROVISIONED_INIT_LIMIT_MS, timeoutMs) : INIT_LIMIT_MS;
    let { answer, durationMs } = await this.#launch(limitMs, "init");
    if (answer?.kind === "timeout" && !provisioned && !this.#dead) {
      this.#runtime?.kill();
      ({ answer, durationMs } = await this.#launch(timeoutMs, "invoke"));
      this.#carriedMs = durationMs;
    } else if (!provisioned) {
      this.#initMs = durationMs;
    }
    this.#initializing = false;
    this.#lastWords = answer ?? this.#lastWords;
    if (this.#lastWords) this.destroy(this.#lastWords);
  }

  invoke(header: InvocationHeader, payload: Uint8Array, keepTail: boolean, sink?: ResponseSink): Promise<Execution> {
    const { log, logStream, version, memoryMb, timeoutMs } = this.#settings;
    const { requestId } = header;
    const remainingMs = timeoutMs - this.#carriedMs;
    log.start(requestId, version, keepTail);
    this.#sink = sink;

    const startedAtMs = performance.now();
    const common = { requestId, executedVersion: version, logs: { ...logStream, requestId } };
    const outcomeFor = (answer: Answer): Outcome => {
      const answered = outcomeOf(answer, requestId, timeoutMs);
      return this.#stream?.finish(answered) ?? answered;
    };
    const replyOf = ({ payload, failed }: Outcome): Pick<Execution, "payload" | "functionError" | "contentType"> => ({
      payload,
      functionError: failed ? "Unhandled" : undefined,
      contentType: this.#stream?.contentType,
    });

    return new Promise((resolve) => {
      let finish = resolve;
      let replied: Outcome | undefined;
      this.#reply = (answer) => {
        replied = outcomeFor(answer);
        // As on AWS, a caller that wants the log's tail waits for the end of it.
        if (keepTail) return;
        const durationMs = performance.now() - startedAtMs + this.#carriedMs;
        const figures = { durationMs, billedMs: Math.ceil(durationMs), peakMb: this.peakMb };
        const remainder = new Promise<Execution>((resolveRemainder) => {
          finish = resolveRemainder;
        });
        resolve({ ...common, ...replyOf(replied), ...figures, logTail: undefined, remainder });
      };
      this.#runPhase(remainingMs, (answer = { kind: "exit", reason: undefined }, elapsedMs) => {
        const exceeded = this.#lastWords?.kind === "outOfMemory" ? this.#lastWords : undefined;
        const outcome = outcomeFor(exceeded ?? answer);
        const { failure } = outcome;
        const initMs = this.#initMs;
        const durationMs = answer.kind === "timeout" ? timeoutMs : elapsedMs + this.#carriedMs;
        const billedMs = Math.max(1, Math.ceil(durationMs + (initMs ?? 0)));
        const peakMb = failure?.errorType === "Runtime.OutOfMemory" ? memoryMb : Math.min(this.peakMb, memoryMb);
        const logTail = log.report({ requestId, durationMs, billedMs, memoryMb, peakMb, initMs, failure });
        const reply = replyOf(keepTail && replied ? replied : outcome);

        this.#initMs = undefined;
        this.#carriedMs = 0;
        this.#reply = undefined;
        this.#sink = undefined;
        this.#stream = undefined;
        if (failure || this.#lastWords) this.destroy(this.#lastWords ?? answer);
        else if (++this.#invocations >= MAX_INVOCATIONS) this.destroy();
        finish({ ...common, ...reply, durationMs, billedMs, initMs, peakMb, logTail });
      });
      if (this.#dead) this.#endPhase?.(this.#lastWords);
      else {
        header.deadlineMs = Date.now() + Math.round(remainingMs);
        this.#runtime?.send(header, payload);
      }
    });
  }

  freeze(): void {
    this.#runtime?.freeze();
  }

  destroy(why?: Answer): void {
    if (this.#dead) return;
    this.#dead = true;
    this.#runtime?.kill(shutdownReason(this.#lastWords ?? why));
    this.#lastWords ??= why ?? { kind: "exit", reason: "signal: killed" };
    this.#endPhase?.(this.#lastWords);
    this.onDeath?.();
  }

  #launch(limitMs: number, phase: "init" | "invoke"): Promise<{ answer: Answer | undefined; durationMs: number }> {
    const { log, launch, timeoutMs } = this.#settings;
    return new Promise((resolve) => {
      this.#runPhase(limitMs, (answer, durationMs) => {
        const failure = answer && outcomeOf(answer, "", timeoutMs).failure;
        if (failure) log.initFailed(durationMs, phase, failure);
        resolve({ answer, durationMs });
      });
      this.#runtime = launch({
        ready: () => this.#initializing && this.#endPhase?.(undefined),
        log: (line) => log.application(line),
        journal: log,
        replied: (answer) => this.#endPhase && this.#reply?.(answer),
        streamStart: (contentType) => {
          if (this.#endPhase && !this.#initializing) this.#stream ??= new ResponseCollector(contentType, this.#sink);
        },
        streamChunk: (chunk) => this.#stream?.add(chunk),
        answer: (answer) => this.#answered(answer),
      });
    });
  }

  #answered(answer: Answer): void {
    if (this.#endPhase) {
      this.#endPhase(answer);
      return;
    }
    this.#lastWords ??= answer.kind === "result" ? { kind: "exit", reason: undefined } : answer;
    // While settling, the phase's end is about to see this, and the log must be read first.
    if (!this.#settling) this.destroy();
  }

  #runPhase(limitMs: number, done: (answer: Answer | undefined, durationMs: number) => void): void {
    const startedAtMs = performance.now();
    const isLimited = this.#settings.enforceTimeout && !this.#dead;
    const stopLimit = isLimited ? startTimeLimit(limitMs, () => this.#endPhase?.({ kind: "timeout" })) : undefined;
    this.#endPhase = (answer) => {
      stopLimit?.();
      const elapsedMs = performance.now() - startedAtMs;
      const durationMs = isLimited ? Math.min(elapsedMs, limitMs) : elapsedMs;
      this.#endPhase = undefined;
      this.#settling = true;
      const settled = (): void => {
        this.#settling = false;
        done(answer, durationMs);
      };
      if (this.#runtime && !this.#dead) this.#runtime.settle(settled);
      else settled();
    };
  }
}

/** Undefined where memory is short, since nothing may then go on running. */
function shutdownReason(why: Answer | undefined): ShutdownReason | undefined {
  if (!why) return "spindown";
  if (why.kind === "outOfMemory" || (why.kind === "aborted" && why.errorType === "Sandbox.Failure")) return undefined;
  return why.kind === "timeout" ? "timeout" : "failure";
}
