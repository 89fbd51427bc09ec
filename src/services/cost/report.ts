import { setImmediate as nextTurn } from "node:timers/promises";
import { parseArn } from "../../core/aws/arn.ts";
import { readUsage } from "../../core/meter/read-usage.ts";
import type { Core } from "../../core/service.ts";
import { MINUTE_MS } from "../../core/time/clock.ts";
import { sum } from "../../core/values/lists.ts";
import { adviseOn } from "./advice.ts";
import { deletionCheck } from "./deleted.ts";
import { bucketRegions, streamFacts, tableBytes } from "./look-up.ts";
import { costOf, entriesOf, FREE_TIER, ITEMS, type ItemName, type Prices, type Quantities } from "./prices.ts";
import { type Measured, measure } from "./quantities.ts";
import type { Advice, CostLine, CostReport, Costs, ResourceCost } from "./shapes.ts";

/** Looks back over `spanMs`. Without a region, it covers them all. */
export async function costReport(core: Core, prices: Prices, spanMs: number, region?: string): Promise<CostReport> {
  const { registry, meter, db, clock } = core;
  const logs = await registry.port("logs");
  await logs.flush();
  await meter.flush();
  const toMs = clock.nowMs();
  const span = { fromMs: Math.floor((toMs - spanMs) / MINUTE_MS) * MINUTE_MS, toMs };
  const logBytes = new Map((await logs.sizes()).map(({ arn, storedBytes }) => [arn, storedBytes]));
  const buckets = await bucketRegions(core);
  const regionOf = (arn: string): string => buckets.get(arn) ?? parseArn(arn)?.region ?? "";

  const all: Measured[] = [];
  const advice: Advice[] = [];
  const isDeleted = deletionCheck(core);
  let firstMs = toMs;
  for (const [arn, usage] of await readUsage(db, span.fromMs)) {
    const parts = parseArn(arn);
    if (region !== undefined && regionOf(arn) !== region) continue;
    const stream = parts?.service === "kinesis" ? await streamFacts(core, arn) : undefined;
    const measured = measure(usage, span, {
      logBytes: logBytes.get(arn),
      tableBytes: parts?.service === "dynamodb" ? await tableBytes(core, arn) : undefined,
      streamRetentionHours: stream?.retentionHours,
    });
    if (entriesOf(measured.used).length === 0) continue;
    firstMs = Math.min(firstMs, usage.firstMs);
    if (all.push(measured) % 500 === 0) await nextTurn();
    if (await isDeleted(arn)) {
      Object.assign(measured, { monthly: {}, isDeleted: true });
      continue;
    }
    const found = await adviseOn(core, prices, measured, stream);
    if (found) advice.push(found);
  }

  const resources = priceResources(prices, all, regionOf).sort(
    (a, b) => b.monthlyCost - a.monthlyCost || b.cost - a.cost,
  );
  return {
    pricesDate: prices.date,
    from: new Date(Math.max(span.fromMs, firstMs)).toISOString(),
    to: new Date(toMs).toISOString(),
    ...addCosts(resources),
    monthlyFreeTier: freeTier(prices, all),
    resources,
    advice: advice.sort((a, b) => b.monthlySaving - a.monthlySaving),
  };
}

function priceResources(prices: Prices, all: readonly Measured[], regionOf: (arn: string) => string): ResourceCost[] {
  const used = addQuantities(all.map((one) => one.used));
  const monthly = addQuantities(all.map((one) => one.monthly));
  // Tiers go by the whole account's quantity, so each resource pays its share of the total.
  const share = (item: ItemName, quantity: number, { [item]: total = 0 }: Quantities): number =>
    quantity > 0 ? costOf(prices, item, total) * (quantity / total) : 0;
  return all.map((measured) => {
    const lines = entriesOf(measured.used).map(([item, quantity]): CostLine => {
      const { label, unit, per } = ITEMS[item];
      const monthlyQuantity = measured.monthly[item] ?? 0;
      const costs = { cost: share(item, quantity, used), monthlyCost: share(item, monthlyQuantity, monthly) };
      const unitPrice = per * (quantity > 0 ? costs.cost / quantity : costOf(prices, item, 1));
      return { item, label, unit, unitPrice, per, quantity, monthlyQuantity, ...costs };
    });
    const { arn } = measured.usage;
    const { service = "", resource: name = arn } = parseArn(arn) ?? {};
    return {
      arn,
      service,
      region: regionOf(arn),
      name,
      deleted: measured.isDeleted ?? false,
      ...addCosts(lines),
      lines,
    };
  });
}

function freeTier(prices: Prices, all: readonly Measured[]): number {
  // It does not apply to functions with provisioned concurrency.
  const eligible = all.filter(({ monthly }) => !monthly.lambdaProvisioned && !monthly.lambdaProvisionedArm);
  const monthly = addQuantities(eligible.map((one) => one.monthly));
  let saving = 0;
  for (const { quantity, items } of FREE_TIER) {
    let left = quantity;
    for (const item of items) {
      const free = Math.min(left, monthly[item] ?? 0);
      saving += costOf(prices, item, free);
      left -= free;
    }
  }
  return saving;
}

function addQuantities(all: readonly Quantities[]): Quantities {
  const totals: Quantities = {};
  for (const [item, quantity] of all.flatMap(entriesOf)) totals[item] = (totals[item] ?? 0) + quantity;
  return totals;
}

function addCosts(parts: readonly Costs[]): Costs {
  return { cost: sum(parts.map(({ cost }) => cost)), monthlyCost: sum(parts.map(({ monthlyCost }) => monthlyCost)) };
}
