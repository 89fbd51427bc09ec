// A trace follows one request through the app. This is the part of it that travels with calls and stored work.
import { randomUUID } from "node:crypto";
import { unescape as decode } from "node:querystring";

/**
 * The trace's ID, the step that caused this work, and the X-Ray header if a client sent one. It is text, so that it goes
 * into a column or a job's payload as it is: `<ID> <step>\n<header>`. A bare header is a trace too.
 * The names that its steps hide, if any, follow the step, each after a space.
 */
export type Trace = string & { readonly isTrace: true };

const ROOT = /Root=(1-[0-9a-f]{8}-[0-9a-f]{24})/;
const PARENT = /Parent=([0-9a-f]{16})/;
const STEP = /^\S* (\S*)(?: .*)?\n/;
/** The mark is part of the ID, so that it also passes through functions, whose clients send back only the header. */
export const SAMPLED_OUT = "00000000";

const EVERYTHING = "*";
const NOTHING: readonly string[] = [];

function build(id: string, stepId: string, header = "", hidden = NOTHING): Trace {
  let names = "";
  for (const name of hidden) names += ` ${encodeURIComponent(Buffer.from(name).toString())}`;
  return `${id} ${stepId}${names}\n${header}` as Trace;
}

/** The trace of a request that came with `X-Amzn-Trace-Id`. */
export function traceFromHeader(header: string | undefined): Trace | undefined {
  return header as Trace | undefined;
}

/** The header that a client gave, which AWS passes on as it is. */
export function headerOf(trace: Trace | undefined): string | undefined {
  return trace?.slice(trace.indexOf("\n") + 1) || undefined;
}

/** As in X-Ray: `1-<time>-<random>`. Undefined for a header that names no root. */
export function traceIdOf(trace: Trace | undefined): string | undefined {
  return trace?.includes("\n") ? trace.slice(0, trace.indexOf(" ")) : trace && ROOT.exec(trace)?.[1];
}

export function stepIdOf(trace: Trace): string | undefined {
  return (STEP.exec(trace) ?? PARENT.exec(trace))?.[1] || undefined;
}

/** The same trace, in whose further steps the members and query parameters of these names are masked. */
export function hiding(trace: Trace, names: readonly string[]): Trace {
  if (names.length === 0) return trace;
  const hidden = new Set([...hiddenIn(trace), ...names]);
  return build(traceIdOf(trace) ?? "", stepIdOf(trace) ?? "", headerOf(trace), [...hidden]);
}

/** The same trace, whose further steps keep no payload, because a secret may be anywhere in it. */
export function withoutPayloads(trace: Trace): Trace {
  return hiding(trace, [EVERYTHING]);
}

export function hidesPayloads(trace: Trace | undefined): boolean {
  return hiddenIn(trace).includes(EVERYTHING);
}

export function hiddenIn(trace: Trace | undefined): readonly string[] {
  const afterStep = trace?.indexOf(" ", trace.indexOf(" ") + 1) ?? -1;
  const end = trace?.indexOf("\n") ?? -1;
  if (!trace || afterStep < 0 || afterStep > end) return NOTHING;
  return trace
    .slice(afterStep + 1, end)
    .split(" ")
    .map((name) => decode(name));
}

/** The same trace, for what a step sets off. */
export function belowStep(trace: Trace, stepId: string): Trace {
  return build(traceIdOf(trace) ?? "", stepId, headerOf(trace), hiddenIn(trace));
}

export function withHeader(trace: Trace | undefined, header: string): Trace {
  const id = traceIdOf(trace);
  return trace && id ? build(id, stepIdOf(trace) ?? "", header, hiddenIn(trace)) : (header as Trace);
}

/** Without the count of function runs by which Lambda detects recursion. */
export function withoutLineage(trace: Trace | undefined): Trace | undefined {
  return trace?.replace(/;Lineage=[^;]*/, "") as Trace | undefined;
}

export function newTrace(id: string, header: string | undefined): Trace {
  return build(id, "", header);
}

/** Of a trace that was sampled out, only the failures are recorded. */
export function isSampledOut(traceId: string): boolean {
  return traceId.endsWith(SAMPLED_OUT);
}

export function newStepId(): string {
  const uuid = randomUUID();
  return uuid.slice(24) + uuid.slice(0, 4);
}
