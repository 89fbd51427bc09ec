// Code that sends text messages often sets these first. They are kept, and have no effect.
import type { Call } from "../../../core/calls/call.ts";
import type { Reader } from "../../../core/database/types.ts";
import { readSetting, writeSetting } from "../../../core/settings.ts";
import type { Serves } from "../context.ts";
import * as rule from "../settings/attribute-rules.ts";
import { type Attributes, applyRules, refusingAs } from "../settings/attributes.ts";

const RULES = new Map([
  ["MonthlySpendLimit", rule.text(20)],
  ["DeliveryStatusIAMRole", rule.text(2048)],
  ["DeliveryStatusSuccessSamplingRate", rule.integer(0, 100)],
  ["DefaultSenderID", rule.text(11)],
  ["DefaultSMSType", rule.oneOf("Promotional", "Transactional")],
  ["UsageReportS3Bucket", rule.text(255)],
]);

const settingOf = ({ region }: Call): string => `sns.sms-attributes ${region}`;

export const setSMSAttributes: Serves<"SetSMSAttributes"> = async ({ core }, input, call) => {
  await core.db.transact(async (tx) => {
    await tx.lock(settingOf(call));
    const current = await read(tx, call);
    const next = refusingAs("", () => applyRules(RULES, current, input.attributes));
    await writeSetting(tx, settingOf(call), JSON.stringify(next));
  }, call.tx);
};

export const getSMSAttributes: Serves<"GetSMSAttributes"> = async ({ core }, { attributes: names = [] }, call) => {
  const all = Object.entries(await read(call.tx ?? core.db, call));
  return { attributes: Object.fromEntries(all.filter(([name]) => names.length === 0 || names.includes(name))) };
};

async function read(reader: Reader, call: Call): Promise<Attributes> {
  return JSON.parse((await readSetting(reader, settingOf(call))) ?? "{}");
}
