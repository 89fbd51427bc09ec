import type { Call } from "../../../core/calls/call.ts";
import { readSetting, writeSetting } from "../../../core/settings.ts";
import type { Serves } from "../model.ts";
import { applyPatches } from "../patch.ts";

export const getAccount: Serves<"GetAccount"> = async ({ core }, _input, call) => {
  return { cloudwatchRoleArn: (await readSetting(call.tx ?? core.db, roleSetting(call))) || undefined, features: [] };
};

/** CDK stacks set the role for logging. Millrace needs none to write logs. */
export const updateAccount: Serves<"UpdateAccount"> = (context, input, call) => {
  return context.core.db.transact(async (tx) => {
    const account = await getAccount(context, {}, { ...call, tx });
    applyPatches(account, { cloudwatchRoleArn: "text" }, input.patchOperations);
    await writeSetting(tx, roleSetting(call), account.cloudwatchRoleArn ?? "");
    return account;
  }, call.tx);
};

function roleSetting({ region }: Call): string {
  return `rest-api logging role ${region}`;
}
