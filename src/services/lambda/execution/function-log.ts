import type { LoggingConfig } from "@aws-sdk/client-lambda";
import { parseObject } from "../../../core/values/json.ts";
import type { TelemetryApi, TelemetryEvent } from "../extensions/subscription.ts";

const TAIL_BYTES = 4096;
const LEVELS = ["TRACE", "DEBUG", "INFO", "WARN", "ERROR", "FATAL"];
const LEVEL_ALIASES = new Map([
  ["WARNING", "WARN"],
  ["CRITICAL", "FATAL"],
]);

export interface Failure {
  status: "error" | "timeout";
  errorType: string;
}

export interface Report {
  requestId: string;
  durationMs: number;
  billedMs: number;
  memoryMb: number;
  peakMb: number;
  /** Set on a cold start. */
  initMs?: number;
  /** Set when the runtime failed, not when the handler threw. */
  failure: Failure | undefined;
}

/** One environment's log: the function's lines, the platform's lines in text or JSON, and the tail of both. */
export class FunctionLog {
  /** Set in an environment that has extensions. It hears everything, whatever the log's levels. */
  listener: ((event: TelemetryEvent) => void) | undefined;
  readonly #config: LoggingConfig;
  readonly #json: boolean;
  readonly #nowMs: () => number;
  readonly #write: (message: string, isRoutine: boolean) => void;
  /** Kept during init, for a first caller that may ask for it, and after that only on request. */
  #tail: string | undefined = "";

  constructor(config: LoggingConfig, nowMs: () => number, write: (message: string, isRoutine: boolean) => void) {
    this.#config = config;
    this.#json = config.LogFormat === "JSON";
    this.#nowMs = nowMs;
    this.#write = write;
  }

  application(line: string, source: "function" | "extension" = "function"): void {
    const { ApplicationLogLevel = "INFO" } = this.#config;
    if (this.listener) this.announce(source, (this.#json && parseObject(line)) || `${line}\n`);
    if (!this.#json || LEVELS.indexOf(levelOf(line)) >= LEVELS.indexOf(ApplicationLogLevel)) this.#line(line);
  }

  /** Tells the listener, and writes nothing. */
  announce(type: string, record: unknown): void {
    this.listener?.({ time: new Date(this.#nowMs()).toISOString(), type, record });
  }

  extensionReady(name: string, events: string[]): void {
    const text = `EXTENSION\tName: ${name}\tState: Ready\tEvents: [${events.join(", ")}]`;
    this.#notice("extension", { name, state: "Ready", events }, text);
  }

  subscribed(api: TelemetryApi, name: string, types: string[]): void {
    const titles = types.map((type) => type.charAt(0).toUpperCase() + type.slice(1));
    const text = `${api.toUpperCase()}\tName: ${name}\tState: Subscribed\tTypes: [${titles.join(", ")}]`;
    this.#notice(`${api}Subscription`, { name, state: "Subscribed", types }, text);
  }

  initFailed(durationMs: number, phase: "init" | "invoke", failure: Failure): void {
    if (this.#json) {
      this.#platform("initReport", "WARN", { phase, ...failure, metrics: { durationMs: rounded(durationMs) } });
    } else {
      this.#line(`INIT_REPORT Init Duration: ${durationMs.toFixed(2)} ms\tPhase: ${phase}\t${failureText(failure)}`);
    }
  }

  start(requestId: string, version: string, keepTail: boolean): void {
    this.#tail = keepTail ? (this.#tail ?? "") : undefined;
    this.#notice("start", { requestId, version }, `START RequestId: ${requestId} Version: ${version}`);
  }

  /** Ends the invocation, and returns its tail if that was asked for. */
  report({ requestId, durationMs, billedMs, memoryMb, peakMb, initMs, failure }: Report): Buffer | undefined {
    if (this.#json || this.listener) {
      const metrics = {
        durationMs: rounded(durationMs),
        billedDurationMs: billedMs,
        memorySizeMB: memoryMb,
        maxMemoryUsedMB: peakMb,
        initDurationMs: initMs === undefined ? undefined : rounded(initMs),
      };
      const record = { requestId, metrics, status: "success", ...failure };
      this.announce("platform.end", { requestId });
      this.announce("platform.report", record);
      if (this.#json) this.#platform("report", failure ? "WARN" : "INFO", record);
    }
    if (!this.#json) {
      const init = initMs === undefined ? "" : `Init Duration: ${initMs.toFixed(2)} ms\t`;
      this.#line(`END RequestId: ${requestId}`, true);
      this.#line(
        `REPORT RequestId: ${requestId}\tDuration: ${durationMs.toFixed(2)} ms\tBilled Duration: ${billedMs} ms\t` +
          `Memory Size: ${memoryMb} MB\tMax Memory Used: ${peakMb} MB\t${init}${failure ? failureText(failure) : ""}`,
        !failure,
      );
    }
    const tail = this.#tail;
    this.#tail = undefined;
    return tail === undefined ? undefined : Buffer.from(tail).subarray(-TAIL_BYTES);
  }

  #notice(type: string, record: object, text: string): void {
    this.announce(`platform.${type}`, record);
    if (this.#json) this.#platform(type, "INFO", record);
    else this.#line(text, true);
  }

  #platform(type: string, level: string, record: object): void {
    if (LEVELS.indexOf(level) < LEVELS.indexOf(this.#config.SystemLogLevel ?? "INFO")) return;
    this.#line(JSON.stringify({ time: new Date(this.#nowMs()).toISOString(), type: `platform.${type}`, record }));
  }

  /** `isRoutine`: it only says that the platform did its work. */
  #line(text: string, isRoutine = false): void {
    const message = `${text}\n`;
    if (this.#tail !== undefined) this.#tail = (this.#tail + message).slice(-TAIL_BYTES);
    this.#write(message, isRoutine);
  }
}

function rounded(milliseconds: number): number {
  return Number(milliseconds.toFixed(3));
}

function failureText({ status, errorType }: Failure): string {
  return status === "timeout" ? "Status: timeout" : `Status: error\tError Type: ${errorType}`;
}

/** As on AWS, a line that is not JSON with a known `level` counts as INFO. */
function levelOf(line: string): string {
  if (!line.startsWith("{")) return "INFO";
  const level = parseObject(line)?.level;
  const given = typeof level === "string" ? level.toUpperCase() : "";
  return LEVELS.includes(given) ? given : (LEVEL_ALIASES.get(given) ?? "INFO");
}
