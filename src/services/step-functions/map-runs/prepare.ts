// The first pass of a Map Run, which reads all its items and stores the inputs of its children.

import { orRefusal } from "../../../core/errors.ts";
import { authorize } from "../../../core/permissions/authorize.ts";
import { executionCaller } from "../executions/tracing.ts";
import { stateItems } from "../interpreter/items.ts";
import { FixedScope } from "../interpreter/scopes.ts";
import { BareError, RUNTIME_ERROR } from "../language/errors.ts";
import { deleteSomeInputs, type InputRow, insertInputs, readSource } from "../store/map-runs.ts";
import { batchItems, selectItems } from "./child-inputs.ts";
import { readItems } from "./item-reader.ts";
import { change, type Pass } from "./pass.ts";

const ROWS_PER_COMMIT = 500;
const LENGTH_PER_COMMIT = 2 * 1024 * 1024;
const SLICE_MS = 20;

export async function prepareInputs(pass: Pass): Promise<void> {
  const { context, job, mapRun, state, distribution, revision } = pass;
  const { db } = context;
  const source = await readSource(db, mapRun.id);
  if (!source) return;
  // What an earlier try stored before it failed, or before its node died.
  for (let isLeft = true; isLeft; ) {
    isLeft = await db.transact((tx) => job.check(tx).then(() => deleteSomeInputs(tx, mapRun.id)));
  }

  // Its children are executions that the machine's role starts.
  const start = { action: "states:StartExecution", resource: revision.machineArn };
  const caller = executionCaller(revision, mapRun.trace);
  const denial = await orRefusal(authorize(context, caller, [start]));
  if (denial)
    throw new BareError(RUNTIME_ERROR, `Error contacting AWS Service. | Message from Service: ${denial.message}`);

  const { input } = source;
  const scope = new FixedScope(context.evaluator, source);
  const destination = await distribution.writer?.parameters?.(input, scope);
  const { reader } = distribution;
  const items = reader
    ? readItems(context, caller, reader, (await reader.parameters?.(input, scope)) ?? input)
    : stateItems(source.items ?? []);

  let [children, itemTotal, length, sliceEndMs] = [0, 0, 0, performance.now() + SLICE_MS];
  let rows: InputRow[] = [];
  for await (const batch of batchItems(state, selectItems(state, items, input, scope), input, scope)) {
    rows.push({ map_run_id: mapRun.id, position: children++, item_count: batch.itemCount, input: batch.input });
    itemTotal += batch.itemCount;
    length += batch.input.length;
    if (rows.length < ROWS_PER_COMMIT && length < LENGTH_PER_COMMIT && performance.now() < sliceEndMs) continue;
    job.stopping.throwIfAborted();
    await db.transact((tx) => job.check(tx).then(() => insertInputs(tx, rows)));
    [rows, length, sliceEndMs] = [[], 0, performance.now() + SLICE_MS];
  }
  await change(pass, async (tx, current) => {
    await job.check(tx);
    await insertInputs(tx, rows);
    current.prepared = true;
    current.destination = destination;
    current.children = { PENDING: children };
    current.items = { PENDING: itemTotal };
  });
}
