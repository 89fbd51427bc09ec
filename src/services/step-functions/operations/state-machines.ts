import { toPage } from "../../../core/aws/paging.ts";
import { deleteTags } from "../../../core/aws/tags.ts";
import type { Serves } from "../context.ts";
import { PURGE } from "../job-kinds.ts";
import { describeRevision } from "../machines/descriptions.ts";
import { isVersion, machineArn, readArn } from "../requests/arns.ts";
import { readPaging } from "../requests/checks.ts";
import { invalid, noMachine } from "../requests/errors.ts";
import { requireMachine, requireRevision } from "../requests/lookups.ts";
import { deleteMachine, findVersion, listMachines, lockMachine } from "../store/machines.ts";

export const describeStateMachine: Serves<"DescribeStateMachine"> = async (context, input, { region, tx }) => {
  const { stateMachineArn } = input;
  const reader = tx ?? context.db;
  const { machine, qualifier, label } = await requireMachine(reader, stateMachineArn, region);
  const version = isVersion(qualifier) ? await findVersion(reader, machine.id, Number(qualifier)) : undefined;
  if (qualifier !== undefined && !version) throw noMachine(stateMachineArn);
  return {
    ...describeRevision(await requireRevision(reader, version?.revisionId ?? machine.revision_id), input.includedData),
    stateMachineArn,
    label,
    status: "ACTIVE",
    type: machine.type,
    creationDate: new Date(version?.createdMs ?? machine.created_ms),
    description: version?.description,
  };
};

export const deleteStateMachine: Serves<"DeleteStateMachine"> = async ({ db, jobs, clock, routings }, input, call) => {
  const { stateMachineArn } = input;
  const { name, label, rest } = readArn(stateMachineArn, "stateMachineArn", call.region, "stateMachine");
  if (label !== undefined || rest.length > 0)
    throw invalid("The ARN must be that of a state machine, without a version, an alias or a label.");
  await db.transact(async (tx) => {
    const machine = await lockMachine(tx, call.region, name);
    if (!machine) return;
    tx.useReserve();
    await deleteMachine(tx, machine.id);
    await deleteTags(tx, stateMachineArn);
    await jobs.enqueue(tx, PURGE, [{ key: machine.id, dueMs: clock.nowMs(), payload: null }]);
    routings.invalidate(tx);
  }, call.tx);
};

export const listStateMachines: Serves<"ListStateMachines"> = async ({ db }, input, { region, tx }) => {
  const { size, key } = readPaging<[string]>(input, [""]);
  const rows = await listMachines(tx ?? db, region, key[0], size + 1);
  const { items, nextToken } = toPage(rows, size, ({ name }) => [name]);
  const stateMachines = items.map(({ name, type, created_ms }) => ({
    stateMachineArn: machineArn(region, name),
    name,
    type,
    creationDate: new Date(created_ms),
  }));
  return { stateMachines, nextToken };
};
