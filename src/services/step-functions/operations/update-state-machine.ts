import { randomUUID } from "node:crypto";
import { AwsError } from "../../../core/errors.ts";
import type { Serves } from "../context.ts";
import { acceptLogging } from "../executions/logging.ts";
import { acceptDefinition } from "../machines/definitions.ts";
import { revisionIdOf } from "../machines/descriptions.ts";
import { checkPublishing, publish } from "../machines/publishing.ts";
import { acceptEncryption, checkRole } from "../requests/checks.ts";
import { noMachine } from "../requests/errors.ts";
import { lockUnqualified, requireMachine, requireRevision } from "../requests/lookups.ts";
import { putRevision, type Settings, sameSettings } from "../store/machines.ts";

export const updateStateMachine: Serves<"UpdateStateMachine"> = async (context, input, call) => {
  const { stateMachineArn, definition, roleArn, loggingConfiguration, tracingConfiguration, encryptionConfiguration } =
    input;
  checkPublishing(input);
  const { type } = (await requireMachine(call.tx ?? context.db, stateMachineArn, call.region)).machine;
  const variableReferences = definition === undefined ? undefined : await acceptDefinition(context, definition, type);
  if (roleArn !== undefined) checkRole(roleArn);
  const changes: Partial<Settings> = {
    ...(definition && { definition }),
    ...(roleArn && { roleArn }),
    ...(tracingConfiguration && { tracingConfiguration: { enabled: tracingConfiguration.enabled ?? false } }),
    ...(encryptionConfiguration && { encryptionConfiguration: acceptEncryption(encryptionConfiguration) }),
    ...(loggingConfiguration && { loggingConfiguration: await acceptLogging(context, loggingConfiguration, call) }),
  };
  if (Object.keys(changes).length === 0) {
    throw new AwsError(
      "MissingRequiredParameter",
      "Either the definition, the role ARN, the LoggingConfiguration, the TracingConfiguration or the EncryptionConfiguration must be specified",
    );
  }

  return context.db.transact(async (tx) => {
    const machine = await lockUnqualified(tx, stateMachineArn, call.region);
    // The name was deleted and taken again, for another type than the definition was checked for.
    if (machine.type !== type) throw noMachine(stateMachineArn);
    let revision = await requireRevision(tx, machine.revision_id);
    const settings = { ...revision.settings, ...changes };
    const nowMs = context.clock.nowMs();
    if (!sameSettings(revision.settings, settings)) {
      revision = {
        ...revision,
        ...(definition && { variableReferences }),
        id: randomUUID(),
        isInitial: false,
        createdMs: nowMs,
        settings,
      };
      await putRevision(tx, revision);
      context.routings.invalidate(tx, stateMachineArn);
    }
    const version = input.publish
      ? await publish(context, tx, { ...machine, revision_id: revision.id }, input.versionDescription)
      : undefined;
    return {
      updateDate: new Date(nowMs),
      revisionId: revisionIdOf(revision),
      stateMachineVersionArn: version?.stateMachineVersionArn,
    };
  }, call.tx);
};
