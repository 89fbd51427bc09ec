import { runtimeError, tooLarge } from "../language/errors.ts";
import { estimateSize, fits, type Json, MAX_PAYLOAD_BYTES } from "../language/json.ts";
import type { MapState, ParallelState } from "../language/model.ts";
import { leave } from "./exits.ts";
import { recover } from "./failures.ts";
import { clearFork, MAX_RESULTS_SIZE } from "./fork-ends.ts";
import { type Fork, type Frame, type MapRunLimits, newFrame, type Result } from "./frame.ts";
import { selectItem, stateItem } from "./items.ts";
import { redriveMapRun, startMapRun } from "./map-runs.ts";
import type { WorkflowRun } from "./run.ts";
import type { StateScope } from "./scopes.ts";

const MAX_INLINE_CONCURRENCY = 40;
/** More than a Standard execution can reach, with an event for each. It bounds the memory of nested Express Maps. */
const MAX_FRAMES = 25_000;
/** Each running frame stores its own input, so very wide forks cannot all have large ones. */
const MAX_INPUTS_SIZE = 1024 * MAX_PAYLOAD_BYTES;

export function forkHasWork({ size, started, finished, maxConcurrency }: Fork): boolean {
  return finished === size || (started < size && started - finished < maxConcurrency);
}

function startChild(run: WorkflowRun, parent: Frame, fork: Fork, state: string, input: Json): Frame {
  if (run.frames.size >= MAX_FRAMES) throw runtimeError(`More than ${MAX_FRAMES} branches and iterations are running.`);
  if (fork.breadth > MAX_INLINE_CONCURRENCY && fork.breadth * estimateSize(input, MAX_INPUTS_SIZE) > MAX_INPUTS_SIZE)
    throw tooLarge(parent.state);
  const child = newFrame(`${parent.id}/${fork.started++}`, state, input, parent.lastEventId);
  run.frames.set(child.id, child);
  run.mostFrames = Math.max(run.mostFrames, run.frames.size);
  run.wake(child);
  return child;
}

function openFork(run: WorkflowRun, frame: Frame, size: number, maxConcurrency: number, items?: Json[]): Fork {
  frame.phase = "fork";
  const breadth = Math.min(size, maxConcurrency) * (run.parentOf(frame)?.fork?.breadth ?? 1);
  frame.fork = { breadth, size, started: 0, finished: 0, maxConcurrency, items, resultsSize: 0 };
  return frame.fork;
}

function useMock(scope: StateScope, mock: Result): Promise<void> {
  return "failure" in mock ? recover(scope, mock.failure) : leave(scope, scope.state.exit, mock.output);
}

export async function startParallel(scope: StateScope, state: ParallelState, input: Json): Promise<void> {
  const { run, frame } = scope;
  const parameters = state.parameters ? await state.parameters(input, scope) : input;
  if (!fits(parameters)) throw tooLarge(state.name);
  const mock = run.host.mock?.(state);
  if (mock) return useMock(scope, mock);
  run.emit(frame, "ParallelStateStarted");
  const fork = openFork(run, frame, state.branches.length, state.branches.length);
  for (const startAt of state.branches)
    startChild(run, frame, fork, startAt, parameters).inputText = scope.keptText(parameters);
}

export async function startMap(scope: StateScope, state: MapState, input: Json): Promise<void> {
  const { run, frame } = scope;
  const { distribution } = state;
  if (frame.mapRunArn) return redriveMapRun(run, frame, frame.mapRunArn);
  const items = distribution?.reader ? undefined : await state.items(input, scope);
  if (items && !fits(items)) throw tooLarge(state.name);
  scope.inspect("afterItemsPath", items);
  const values = Array.isArray(items) ? items : Object.values(items ?? {});
  const maxConcurrency = (await state.maxConcurrency?.(input, scope)) ?? 0;
  run.emit(frame, "MapStateStarted", () => ({ length: values.length }));
  const limits: MapRunLimits = {
    maxConcurrency,
    toleratedFailureCount: await state.toleratedFailureCount?.(input, scope),
    toleratedFailurePercentage: await state.toleratedFailurePercentage?.(input, scope),
  };
  for (const [name, value] of Object.entries(limits)) scope.inspect(name, value);
  const started = { input, items, limits };
  const mock = await run.host.mockMap?.(scope, state, started);
  if (mock) return useMock(scope, mock);
  if (distribution) return startMapRun(scope, distribution, started);
  const atOnce = Math.min(maxConcurrency || MAX_INLINE_CONCURRENCY, MAX_INLINE_CONCURRENCY);
  openFork(run, frame, values.length, atOnce, values);
}

/** Starts the iterations that there is room for, or joins the fork once all have finished. */
export async function continueFork(scope: StateScope): Promise<void> {
  const { run, frame, state } = scope;
  const { fork } = frame;
  if (!fork) return;
  if (fork.finished === fork.size) return join(scope, fork);
  // A step cannot be interrupted, so iterations with large inputs start over several.
  for (let size = 0; state.type === "Map" && forkHasWork(fork) && size < MAX_PAYLOAD_BYTES; ) {
    const index = fork.started;
    const item = fork.items?.[index] ?? null;
    const input = state.itemSelector
      ? await selectItem(state, scope.effectiveInput(), scope, index, stateItem(item))
      : item;
    size += estimateSize(input, MAX_PAYLOAD_BYTES);
    const child = startChild(run, frame, fork, state.startAt, input);
    run.emit(child, "MapIterationStarted", () => ({ name: state.name, index }));
  }
}

async function join(scope: StateScope, fork: Fork): Promise<void> {
  const { run, frame, state } = scope;
  const results = new Array<Json>(fork.size).fill(null);
  const recent = run.results.get(frame.id) ?? new Map<number, Json>();
  const stored = recent.size < fork.size && fork.resultsSize > 0 ? await run.host.storedResults?.(frame.id) : undefined;
  for (const [index, output] of [...(stored ?? []), ...recent]) results[index] = output;
  clearFork(run, frame);
  if (fork.resultsSize > MAX_RESULTS_SIZE) throw tooLarge(state.name);
  run.emitAfter(frame.lastEventId, `${state.type}StateSucceeded`);
  await leave(scope, state.exit, results);
}
