// Checks and evaluates JSONata, one request at a time, in a process of its own. A thread would not do: one large allocation
// past a thread's heap limit aborts the whole server. A second thread here ends the process when it runs too long.
import { randomUUID } from "node:crypto";
import { isMainThread, Worker, workerData } from "node:worker_threads";
import type jsonata from "jsonata";
import { hash, partition, random, range } from "../language/intrinsic-functions.ts";
import { MAX_PAYLOAD_BYTES } from "../language/json.ts";
import { analyse } from "./analyse.ts";
import { type Evaluated, type Evaluation, MAX_CPU_MS, type Reply, type Request } from "./protocol.ts";

const MAX_CACHED = 2000;
const MAX_STACK = 10_000;
const MAX_RANGE_LENGTH = 10_000_000;
const MAX_REPLY_LENGTH = 16 * MAX_PAYLOAD_BYTES;
const CHECK_EVERY_MS = 100;

/** The shared counter is odd while a request runs. */
function watch(progress: Int32Array): never {
  for (;;) {
    const request = Atomics.load(progress, 0);
    const start = process.cpuUsage();
    while (Atomics.wait(progress, 0, request, CHECK_EVERY_MS) === "timed-out") {
      const { user, system } = process.cpuUsage(start);
      if (request % 2 === 1 && (user + system) / 1000 > MAX_CPU_MS) process.kill(process.pid, "SIGKILL");
    }
  }
}

class UnsupportedResult extends Error {}

function toJsonValue(_key: string, value: unknown): unknown {
  const isFunction =
    typeof value === "function" ||
    (typeof value === "object" && value !== null && ("_jsonata_lambda" in value || "_jsonata_function" in value));
  if (isFunction) throw new UnsupportedResult();
  // JSON has no such numbers, and AWS writes their names.
  return typeof value === "number" && !Number.isFinite(value) ? String(value) : value;
}

function describe(error: unknown): string {
  if (error instanceof UnsupportedResult) return "returned an unsupported result type.";
  const { code, message } = error as { code?: string; message?: string };
  return `threw an error during evaluation. ${code ? `${code}: ` : ""}${message}`.slice(0, MAX_PAYLOAD_BYTES);
}

/** A range is a sequence, so that one of a single item stands for that item. */
function rangeSequence(first: number, last: number, step = 1): number[] {
  const items = range(Math.floor(first), Math.floor(last), Math.floor(step), MAX_RANGE_LENGTH);
  return Object.assign(items, { sequence: true });
}

function createEvaluator(parse: typeof jsonata): (request: Evaluation) => Promise<Evaluated> {
  const cache = new Map<string, jsonata.Expression>();
  const formatTime = parse("$fromMillis($timeMs, $picture, $zone)");
  let nowMs = 0;

  const functions: [name: string, signature: string, Parameters<jsonata.Expression["registerFunction"]>[1]][] = [
    // Unlike the intrinsic functions, these two round a fraction down.
    ["partition", "<an:a>", (items, size) => items && partition(items, Math.floor(size))],
    ["range", "<nnn?:a>", rangeSequence],
    ["hash", "<ss:s>", (data, name) => (data === undefined ? data : hash(data, name))],
    ["random", "<n?:n>", random],
    ["uuid", "<:s>", () => randomUUID()],
    ["parse", "<s:j>", (text) => (text === undefined ? text : JSON.parse(text))],
    // These read the server's clock, which can be moved.
    ["millis", "<:n>", () => nowMs],
    ["now", "<s?s?:s>", (picture, zone) => formatTime.evaluate({}, { timeMs: nowMs, picture, zone })],
  ];

  function compile(source: string): jsonata.Expression {
    const cached = cache.get(source);
    if (cached) return cached;
    const expression = parse(source, { stack: MAX_STACK });
    for (const [name, signature, body] of functions) expression.registerFunction(name, body, signature);
    if (cache.size >= MAX_CACHED) cache.clear();
    cache.set(source, expression);
    return expression;
  }

  return async (request) => {
    nowMs = request.nowMs;
    const bindings = JSON.parse(request.bindings);
    const results: string[] = [];
    let length = 0;
    for (const [failed, source] of request.sources.entries()) {
      try {
        const result = JSON.stringify(await compile(source).evaluate(undefined, bindings), toJsonValue);
        if (result === undefined) return { failed, problem: "returned nothing (undefined)." };
        length += result.length;
        if (length > MAX_REPLY_LENGTH) return { failed, problem: "returned a result that is too large." };
        results.push(result);
      } catch (error) {
        return { failed, problem: describe(error) };
      }
    }
    return { results: `[${results.join(",")}]` };
  };
}

async function serve(): Promise<void> {
  const progress = new Int32Array(new SharedArrayBuffer(4));
  new Worker(new URL(import.meta.url), { workerData: progress }).unref();
  const { default: parse } = await import("jsonata");
  const evaluate = createEvaluator(parse);
  // A reply is flushed before the next request starts, so the oldest unanswered request is the one that ended us.
  const send = (message: Reply | "ready"): Promise<unknown> => new Promise((sent) => process.send?.(message, sent));
  let last = send("ready");
  process.on("message", (request: Request) => {
    last = last.then(async () => {
      Atomics.add(progress, 0, 1);
      const reply = Array.isArray(request)
        ? request.map((question) => analyse(parse, question))
        : await evaluate(request);
      Atomics.add(progress, 0, 1);
      await send(reply);
    });
  });
  // Ctrl-C reaches the whole process group, but the server still needs this process while it drains.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
}

if (isMainThread) await serve();
else watch(workerData);
