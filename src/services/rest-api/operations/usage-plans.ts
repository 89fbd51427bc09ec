import type * as V1 from "@aws-sdk/client-api-gateway";
import { DAY_MS } from "../../../core/time/clock.ts";
import { badRequest, check, newId } from "../../../gateway/requests.ts";
import { withTags } from "../../../gateway/tags.ts";
import { checkPlan, patchPlan, requireStages, stageExists } from "../keys/plans.ts";
import { type ApiKey, stageKeyOf } from "../keys/store.ts";
import { addUsage, dayOf, lockRemaining, periodStart, remainingOn, usageBetween } from "../keys/usage.ts";
import type { Serves } from "../model.ts";
import { applyPatches, checkPatchCount } from "../patch.ts";

const MAX_USAGE_DAYS = 90;
const OF_PLAN = "AND id IN (SELECT key_id FROM rest_plan_keys WHERE plan_id = ?)";

export const createUsagePlan: Serves<"CreateUsagePlan"> = async ({ core, keys }, input, call) => {
  const plan = { apiStages: [], ...input, id: newId(6), tags: withTags({}, input.tags) };
  checkPlan(plan);
  await requireStages(core, plan.apiStages, call);
  await keys.addPlan(plan, call);
  return plan;
};

export const getUsagePlan: Serves<"GetUsagePlan"> = ({ keys }, input, call) => {
  return keys.plans.require(input.usagePlanId, call);
};

export const getUsagePlans: Serves<"GetUsagePlans"> = ({ keys }, input, call) => {
  if (!input.keyId) return keys.plans.list(input, call);
  return keys.plans.list(input, call, "AND id IN (SELECT plan_id FROM rest_plan_keys WHERE key_id = ?)", input.keyId);
};

export const updateUsagePlan: Serves<"UpdateUsagePlan"> = ({ core, keys }, input, call) => {
  checkPatchCount(input.patchOperations);
  return keys.plans.change(input.usagePlanId, call, async (plan, tx) => {
    const earlier = new Set(plan.apiStages?.map(stageKeyOf));
    for (const patch of input.patchOperations ?? []) patchPlan(plan, patch);
    checkPlan(plan);
    const added = plan.apiStages?.filter((stage) => !earlier.has(stageKeyOf(stage))) ?? [];
    await requireStages(core, added, { ...call, tx });
    await keys.checkNewStages(tx, plan.id, added);
  });
};

export const deleteUsagePlan: Serves<"DeleteUsagePlan"> = async ({ core, keys }, { usagePlanId }, call) => {
  for (const stage of (await keys.plans.require(usagePlanId, call)).apiStages ?? []) {
    if (await stageExists(core, stage, call))
      throw badRequest(`Cannot delete Usage Plan ${usagePlanId} because there are API Stages associated with it`);
  }
  await keys.deletePlan(usagePlanId, call);
};

export const createUsagePlanKey: Serves<"CreateUsagePlanKey"> = async ({ keys }, input, call) => {
  check(["keyType", input.keyType, { oneOf: ["API_KEY"] }]);
  return describeKey(await keys.attach(input.usagePlanId, input.keyId, call));
};

export const getUsagePlanKey: Serves<"GetUsagePlanKey"> = async ({ keys }, input, call) => {
  return describeKey(await keys.requireAttached(input.usagePlanId, input.keyId, call));
};

export const getUsagePlanKeys: Serves<"GetUsagePlanKeys"> = async ({ keys }, input, call) => {
  const { id } = await keys.plans.require(input.usagePlanId, call);
  const { items, position } = await keys.keys.list(input, call, OF_PLAN, id);
  return { items: items.filter(({ name = "" }) => name.startsWith(input.nameQuery ?? "")).map(describeKey), position };
};

export const deleteUsagePlanKey: Serves<"DeleteUsagePlanKey"> = ({ keys }, input, call) => {
  return keys.detach(input.usagePlanId, input.keyId, call);
};

/** For each key and day: the requests that it made, and those that were left. */
export const getUsage: Serves<"GetUsage"> = async ({ core, keys }, input, call) => {
  const { usagePlanId, keyId, startDate, endDate } = input;
  const [first, last] = [dayOf(Date.parse(startDate)), dayOf(Date.parse(endDate))];
  if (!(first <= last && last - first < MAX_USAGE_DAYS))
    throw badRequest(`Give startDate and endDate as YYYY-MM-DD, in order and at most ${MAX_USAGE_DAYS} days apart.`);
  const { quota } = await keys.plans.require(usagePlanId, call);
  const listing = keyId
    ? { items: [await keys.requireAttached(usagePlanId, keyId, call)], position: undefined }
    : await keys.keys.list(input, call, OF_PLAN, usagePlanId);
  const days = Array.from({ length: last - first + 1 }, (_, index) => first + index);
  const items: Record<string, number[][]> = {};
  for (const { id } of listing.items) {
    const usage = await usageBetween(call.tx ?? core.db, usagePlanId, id, periodStart(quota ?? {}, first), last);
    const usedOn = (day: number): number => usage.find((one) => one.day === day)?.used ?? 0;
    items[id] = days.map((day) => [usedOn(day), quota ? Math.max(remainingOn(day, quota, usage), 0) : 0]);
  }
  return { usagePlanId, startDate, endDate, items, position: listing.position };
};

export const updateUsage: Serves<"UpdateUsage"> = (context, input, given) => {
  const { core, keys } = context;
  const { usagePlanId, keyId } = input;
  const day = dayOf(core.clock.nowMs());
  return core.db.transact(async (tx) => {
    const call = { ...given, tx };
    const { quota } = await keys.plans.require(usagePlanId, call);
    if (!quota) throw badRequest("The usage plan has no quota.");
    const before = await lockRemaining(tx, usagePlanId, keyId, quota, day);
    const wanted = { remaining: before };
    applyPatches(wanted, { remaining: "number" }, input.patchOperations);
    if (!/^\d{1,10}$/.test(String(wanted.remaining))) throw badRequest("remaining must be a whole number.");
    await addUsage(tx, usagePlanId, keyId, { day, used: 0, granted: wanted.remaining - before });
    const date = new Date(day * DAY_MS).toISOString().slice(0, 10);
    return getUsage(context, { usagePlanId, keyId, startDate: date, endDate: date }, call);
  }, given.tx);
};

function describeKey({ id, name, value }: ApiKey): V1.UsagePlanKey {
  return { id, name, value, type: "API_KEY" };
}
