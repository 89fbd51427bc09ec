import { checkConstraints } from "../../../core/aws/constraints.ts";
import { toPage } from "../../../core/aws/paging.ts";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { revisionIdOf } from "../machines/descriptions.ts";
import { publish } from "../machines/publishing.ts";
import { isVersion, machineArn, readArn } from "../requests/arns.ts";
import { DESCRIPTION, readPaging } from "../requests/checks.ts";
import { invalid } from "../requests/errors.ts";
import { lockUnqualified, requireMachine, requireRevision } from "../requests/lookups.ts";
import { deleteVersion, listAliases, listVersions, lockMachine } from "../store/machines.ts";

export const publishStateMachineVersion: Serves<"PublishStateMachineVersion"> = (context, input, call) => {
  const { stateMachineArn, revisionId, description } = input;
  checkConstraints([["description", description, DESCRIPTION]]);
  return context.db.transact(async (tx) => {
    const machine = await lockUnqualified(tx, stateMachineArn, call.region);
    const current = revisionIdOf(await requireRevision(tx, machine.revision_id)) ?? "INITIAL";
    if (revisionId !== undefined && revisionId !== current) {
      throw new AwsError(
        "ConflictException",
        `Failed to publish the State Machine version for revision ${revisionId}. The current State Machine revision is ${current}.`,
      );
    }
    return publish(context, tx, machine, description);
  }, call.tx);
};

export const listStateMachineVersions: Serves<"ListStateMachineVersions"> = async ({ db }, input, { region, tx }) => {
  const { size, key } = readPaging<[number]>(input, [Number.MAX_SAFE_INTEGER]);
  const { machine } = await requireMachine(tx ?? db, input.stateMachineArn, region);
  const rows = await listVersions(tx ?? db, machine.id, key[0] - 1, size + 1);
  const { items, nextToken } = toPage(rows, size, ({ version }) => [version]);
  const stateMachineVersions = items.map(({ version, createdMs }) => ({
    stateMachineVersionArn: machineArn(region, machine.name, version),
    creationDate: new Date(createdMs),
  }));
  return { stateMachineVersions, nextToken };
};

export const deleteStateMachineVersion: Serves<"DeleteStateMachineVersion"> = async ({ db, routings }, input, call) => {
  const { name, rest } = readArn(input.stateMachineVersionArn, "stateMachineVersionArn", call.region, "stateMachine");
  if (rest.length !== 1 || !isVersion(rest[0])) throw invalid("The ARN must be that of a state machine version.");
  const version = Number(rest[0]);
  await db.transact(async (tx) => {
    const machine = await lockMachine(tx, call.region, name);
    if (!machine) return;
    const users = (await listAliases(tx, machine.id)).filter(({ routes }) =>
      routes.some((route) => route.version === version),
    );
    if (users.length > 0) {
      throw new AwsError(
        "ConflictException",
        `Version to be deleted must not be referenced by an alias. Current list of aliases referencing this version: [${users.map((alias) => alias.name).join(", ")}]`,
      );
    }
    await deleteVersion(tx, machine.id, version);
    routings.invalidate(tx);
  }, call.tx);
};
