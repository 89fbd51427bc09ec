import { asRole, type Caller } from "../../../core/calls/call.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import type { MeterScope } from "../../../core/meter/meter.ts";
import { Pacer } from "../../../core/time/slices.ts";
import type { LogsPort } from "../../logs/port.ts";
import type { Context } from "../context.ts";
import { compileDefinition } from "../language/compile.ts";
import type { Workflow } from "../language/model.ts";
import { machineArn } from "../requests/arns.ts";
import { invalidDefinition } from "../requests/errors.ts";
import { findRevision, type StoredRevision } from "../store/machines.ts";

export const NAMESPACE = "AWS/States";
const SECRET_TASK = /:aws-sdk:(?:secretsmanager|ssm|kms):/;

/** A revision that is ready to run. */
export interface Revision extends StoredRevision {
  machineArn: string;
  workflow: Workflow;
  /** It has a task of Secrets Manager, Parameter Store or KMS, so any state's data may hold a secret. */
  handlesSecrets: boolean;
  /** The machine with its role, in no trace. */
  caller: Caller;
  metrics: MeterScope;
  /** By the task's resource, made on first use. */
  taskMetrics: Map<string, MeterScope>;
  usage: MeterScope;
  /** Absent when logging is off. */
  logs?: LogsPort;
}

/** Undefined once the revision's machine has been deleted and purged. */
export async function loadRevision(
  { revisions, compiling, meter, registry }: Context,
  id: string,
  tx?: Tx,
): Promise<Revision | undefined> {
  async function load(reader: Reader): Promise<Revision | undefined> {
    const stored = await findRevision(reader, id);
    if (!stored) return undefined;
    const { region, name, type, settings } = stored;
    const pacer = new Pacer(tx !== undefined);
    const { workflow, diagnostics } = await compileDefinition(settings.definition, { type }, pacer);
    if (!workflow) throw invalidDefinition(diagnostics);
    const arn = machineArn(region, name);
    const metrics = meter.scope(region, NAMESPACE, { StateMachineArn: arn }, {});
    const logs = settings.loggingConfiguration.level === "OFF" ? undefined : await registry.port("logs", tx);
    const caller = asRole(settings.roleArn, arn, undefined);
    const handlesSecrets = [...workflow.states.values()].some(
      (state) => state.type === "Task" && SECRET_TASK.test(state.resource.arn),
    );
    return {
      ...stored,
      handlesSecrets,
      logs,
      caller,
      machineArn: arn,
      workflow,
      metrics,
      taskMetrics: new Map(),
      usage: meter.usage(region, arn),
    };
  }
  if (tx || revisions.peek(id)) return revisions.get(id, load, tx);
  // A large definition takes a while, and all who need it meanwhile wait for the same work.
  const loading = compiling.get(id) ?? revisions.get(id, load).finally(() => compiling.delete(id));
  compiling.set(id, loading);
  return loading;
}
