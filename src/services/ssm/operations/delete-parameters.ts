import { AwsError } from "../../../core/errors.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { sortedBy } from "../../../core/values/lists.ts";
import { announceChange, type Serves } from "../context.ts";
import { checkedName, parameterArn, pathOf } from "../names.ts";
import { findParameter, lockParameter, removeParameter } from "../parameters.ts";

export const deleteParameter: Serves<"DeleteParameter"> = async (core, { Name }, call) => {
  const { InvalidParameters } = await deleteParameters(core, { Names: [Name] }, call);
  if (InvalidParameters?.length) throw new AwsError("ParameterNotFound", `Parameter ${Name} not found.`);
};

export const deleteParameters: Serves<"DeleteParameters"> = (core, { Names }, call) => {
  return core.db.transact(async (tx) => {
    const result = { DeletedParameters: [] as string[], InvalidParameters: [] as string[] };
    for (const text of sortedBy(new Set(Names), pathOf)) {
      const name = checkedName(text, call.region);
      await lockParameter(tx, name);
      const parameter = await findParameter(tx, name);
      (parameter ? result.DeletedParameters : result.InvalidParameters).push(text);
      if (!parameter) continue;
      await removeParameter(tx, name);
      await announceChange(core, tx, parameter, { operation: "Delete" }, call);
      if (parameter.latest.Tier === "Advanced") await setLevels(tx, parameterArn(name), core.clock.nowMs(), {});
    }
    return result;
  }, call.tx);
};
