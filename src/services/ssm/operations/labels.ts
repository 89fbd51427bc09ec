import type * as Ssm from "@aws-sdk/client-ssm";
import type { Call, Input } from "../../../core/calls/call.ts";
import type { Tx } from "../../../core/database/types.ts";
import { AwsError } from "../../../core/errors.ts";
import { announceChange, type Serves, type SsmContext } from "../context.ts";
import { checkedName } from "../names.ts";
import {
  findVersion,
  labelsOn,
  lockParameter,
  noSuchVersion,
  type Parameter,
  requireParameter,
  saveLabels,
} from "../parameters.ts";

const MAX_LABELS = 10;
const LABEL = /^(?!aws|ssm|\d)[\w.-]+$/i;

export const labelParameterVersion: Serves<"LabelParameterVersion"> = (core, input, call) => {
  return changeLabels(core, input, call, async (parameter, version, tx) => {
    for (const label of input.Labels) {
      const from = parameter.labels.get(label);
      if (!LABEL.test(label) || from === version) continue;
      parameter.labels.set(label, version);
      const move = { label, fromVersion: String(from ?? ""), toVersion: String(version) };
      await announceChange(core, tx, parameter, { operation: "LabelParameterVersion", ...move }, call);
    }
    if (labelsOn(parameter, version).length > MAX_LABELS) {
      const message = `A parameter version can have maximum ${MAX_LABELS} labels. Move one or more labels to another version and try again.`;
      throw new AwsError("ParameterVersionLabelLimitExceeded", message);
    }
    return { InvalidLabels: input.Labels.filter((label) => !LABEL.test(label)), ParameterVersion: version };
  });
};

export const unlabelParameterVersion: Serves<"UnlabelParameterVersion"> = (core, input, call) => {
  return changeLabels(core, input, call, ({ labels }, version) => {
    const RemovedLabels = input.Labels.filter((label) => labels.get(label) === version);
    for (const label of RemovedLabels) labels.delete(label);
    return { RemovedLabels, InvalidLabels: input.Labels.filter((label) => !RemovedLabels.includes(label)) };
  });
};

function changeLabels<Result>(
  { db }: SsmContext,
  { Name, ParameterVersion }: Input<Ssm.LabelParameterVersionRequest>,
  call: Call,
  change: (parameter: Parameter, version: number, tx: Tx) => Result | Promise<Result>,
): Promise<Result> {
  const name = checkedName(Name, call.region);
  return db.transact(async (tx) => {
    await lockParameter(tx, name);
    const parameter = await requireParameter(tx, name);
    const version = ParameterVersion ?? parameter.latest.Version;
    if (!(await findVersion(tx, parameter, version))) throw noSuchVersion(Name, version);
    const result = await change(parameter, version, tx);
    await saveLabels(tx, parameter);
    return result;
  }, call.tx);
}
