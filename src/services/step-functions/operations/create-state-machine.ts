import { randomUUID } from "node:crypto";
import type * as Api from "@aws-sdk/client-sfn";
import { checkConstraints } from "../../../core/aws/constraints.ts";
import type { Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { acceptLogging } from "../executions/logging.ts";
import { RETENTION } from "../job-kinds.ts";
import { acceptDefinition } from "../machines/definitions.ts";
import { checkPublishing, publish } from "../machines/publishing.ts";
import { checkName, machineArn } from "../requests/arns.ts";
import { acceptEncryption, addTags, checkRole, TYPE } from "../requests/checks.ts";
import { lockUnqualified, requireRevision } from "../requests/lookups.ts";
import { RETENTION_MS } from "../store/execution-rows.ts";
import * as store from "../store/machines.ts";

export const createStateMachine: Serves<"CreateStateMachine"> = async (context, input, call) => {
  const { name, definition, roleArn, type = "STANDARD", versionDescription } = input;
  const { region } = call;
  checkName(name);
  checkConstraints([["type", type, TYPE]]);
  checkRole(roleArn);
  checkPublishing(input);
  const variableReferences = await acceptDefinition(context, definition, type);
  const settings: store.Settings = {
    definition,
    roleArn,
    tracingConfiguration: { enabled: input.tracingConfiguration?.enabled ?? false },
    encryptionConfiguration: acceptEncryption(input.encryptionConfiguration),
    loggingConfiguration: await acceptLogging(context, input.loggingConfiguration ?? {}, call),
  };
  const stateMachineArn = machineArn(region, name);

  return context.db.transact(async (tx) => {
    const existing = await store.lockMachine(tx, region, name);
    if (existing) return createAgain(tx, existing, input, settings);

    const createdMs = context.clock.nowMs();
    await store.putRevision(tx, {
      id: randomUUID(),
      machineId: randomUUID(),
      region,
      name,
      type,
      isInitial: true,
      createdMs,
      settings,
      variableReferences,
    });
    await addTags(tx, stateMachineArn, input.tags);
    await context.jobs.enqueue(tx, RETENTION, [{ key: "all", dueMs: createdMs + RETENTION_MS, payload: null }], {
      keepEarlier: true,
    });
    const version = input.publish
      ? await publish(context, tx, await lockUnqualified(tx, stateMachineArn, region), versionDescription)
      : undefined;
    return { ...version, stateMachineArn, creationDate: new Date(createdMs) };
  }, call.tx);
};

/** A repeated request gets the first one's reply. As on AWS, its role and tags may differ, and are ignored. */
async function createAgain(
  tx: Tx,
  existing: store.MachineRow,
  { type = "STANDARD", publish: publishes, versionDescription }: Input<Api.CreateStateMachineInput>,
  settings: store.Settings,
): Promise<Api.CreateStateMachineOutput> {
  const { id, region, name } = existing;
  const stateMachineArn = machineArn(region, name);
  const current = (await requireRevision(tx, existing.revision_id)).settings;
  const first = publishes ? await store.findVersion(tx, id, 1) : undefined;
  const publishesAlike = !publishes || (first !== undefined && first.description === versionDescription);
  if (
    existing.type !== type ||
    !publishesAlike ||
    !store.sameSettings(current, { ...settings, roleArn: current.roleArn })
  ) {
    throw new AwsError("StateMachineAlreadyExists", `State Machine Already Exists: '${stateMachineArn}'`);
  }
  return {
    stateMachineArn,
    creationDate: new Date(existing.created_ms),
    stateMachineVersionArn: first && machineArn(region, name, 1),
  };
}
