import type { Command } from "commander";
import { printable } from "../core/log.ts";
import { HOUR_MS } from "../core/time/clock.ts";
import type { Prices } from "../services/cost/prices.ts";
import type { CostReport, ResourceCost } from "../services/cost/shapes.ts";
import { columns } from "./columns.ts";
import { dollars, figure } from "./cost-format.ts";
import { parseDurationMs, readJsonFile } from "./flag-values.ts";
import { addRemoteFlags, remoteFrom } from "./remote.ts";
import { flag } from "./server-flags.ts";

export function addCostCommand(program: Command): void {
  const command = program
    .command("cost")
    .description("price what a running server has done at AWS's list prices, and advise on savings")
    .option("--since <duration>", "how far to look back, such as 10m or 2h (default: 30d)", parseDurationMs)
    .option("--show-prices", "print the price table, in the form that --prices takes");
  addRemoteFlags(addPricesFlag(command)).action(() => printCost(command));
}

export function addPricesFlag(command: Command): Command {
  return command.addOption(flag("--prices <file>", "a JSON file of prices to use instead of AWS's"));
}

export async function pricesFrom(command: Command): Promise<Prices> {
  const { pricesWith } = await import("../services/cost/prices.ts");
  const path = command.opts<{ prices?: string }>().prices;
  return pricesWith(path === undefined ? undefined : readJsonFile(path, "--prices").value);
}

async function printCost(command: Command): Promise<void> {
  const { since, showPrices } = command.opts<{ since?: number; showPrices?: boolean }>();
  const prices = await pricesFrom(command);
  if (showPrices) return console.log(JSON.stringify(prices, undefined, 2));
  const { call, json, clientConfig } = remoteFrom(command);
  const query = new URLSearchParams(since === undefined ? {} : { hours: String(since / HOUR_MS) });
  // A bill covers every region, whichever one the shell is set to.
  if (command.getOptionValueSource("region") === "cli") query.set("region", clientConfig.region);
  const report = await call<CostReport>("POST", `/_millrace/cost?${query}`, prices);
  console.log(json ? JSON.stringify(report) : describe(report).map(printable).join("\n"));
}

function describe(report: CostReport): string[] {
  const { resources, advice, monthlyCost, monthlyFreeTier } = report;
  if (resources.length === 0)
    return ["Nothing billable has happened in this time. Run your application, then ask again."];
  const severalRegions = new Set(resources.map(({ region }) => region)).size > 1;
  const title = ({ service, region, name }: ResourceCost): string =>
    `${service} ${name}${severalRegions ? ` (${region})` : ""}`;
  const titles = new Map(resources.map((resource) => [resource.arn, title(resource)]));
  const amounts = (of: Pick<CostReport, "cost" | "monthlyCost">): string[] => [of.cost, of.monthlyCost].map(dollars);
  const rows = resources.flatMap((resource) => [
    [title(resource), "", "", ...amounts(resource)],
    ...resource.lines.map((line) => [`  ${line.label}`, figure(line.quantity), line.unit, ...amounts(line)]),
  ]);
  const totals = [
    ["Total", "", "", ...amounts(report)],
    ["Total with the free tier", "", "", "", dollars(Math.max(0, monthlyCost - monthlyFreeTier))],
  ];
  const minute = (time: string): string => time.slice(0, 16).replace("T", " ");
  return [
    `Estimated AWS cost from ${minute(report.from)} to ${minute(report.to)} UTC, at prices of ${report.pricesDate}`,
    "",
    ...columns([["Resource", "Used", "", "So far", "Per month"], ...rows, [], ...totals], "lrlrr"),
    "",
    "A month is 30 days at the pace that each resource has kept since its first use.",
    ...advice.flatMap(({ arn, message, monthlySaving }) => [
      "",
      `Save ${dollars(monthlySaving)} a month on ${titles.get(arn)}`,
      `  ${message}`,
    ]),
  ];
}
