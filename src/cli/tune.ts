import type { Command } from "commander";
import { MillraceError } from "../core/errors.ts";
import { printable } from "../core/log.ts";
import { addPricesFlag, pricesFrom } from "./cost.ts";
import { integerIn, readJsonFile } from "./flag-values.ts";
import { addRemoteFlags, projectRemoteFrom } from "./remote.ts";

/** 1,769 MB is one whole core. */
const MEMORY_SIZES_MB = [128, 256, 512, 1024, 1769, 3008];

export function addTuneCommand(program: Command): void {
  const command = program
    .command("tune")
    .description("run a copy of a function at several memory sizes, and chart duration against cost")
    .argument("<function>", "its logical ID, name or ARN, with :alias or :version if wanted")
    .option("--payload <file>", "the event, as JSON (default: {})")
    .option("--memory <sizes>", "the sizes to try, in MB, with commas between", parseSizes, MEMORY_SIZES_MB)
    .option("--runs <count>", "warm invocations at each size", integerIn(1, 1000), 5);
  addRemoteFlags(addPricesFlag(command)).action((name: string) => tune(command, name));
}

async function tune(command: Command, name: string): Promise<void> {
  const { payload: path, memory, runs } = command.opts<{ payload?: string; memory: number[]; runs: number }>();
  const payload = path === undefined ? "{}" : readJsonFile(path, "--payload").text;
  const prices = await pricesFrom(command);
  const { clientConfig, json } = await projectRemoteFrom(command);
  const { runTrials } = await import("./tune-trials.ts");
  const { chart, summarize } = await import("./tune-result.ts");
  const trials = await runTrials(clientConfig, { name, payload, memorySizesMb: memory, runs });
  const result = summarize(trials, prices);
  if (!result) {
    const said = `It said: ${trials.sizes.at(-1)?.failure}`;
    throw new MillraceError("FUNCTION_FAILED", `${name} failed at every memory size. Check the payload. ${said}`);
  }
  console.log(json ? JSON.stringify(result) : chart(result).map(printable).join("\n"));
}

function parseSizes(text: string): number[] {
  return [...new Set(text.split(",").map(integerIn(128, 10_240)))].sort((a, b) => a - b);
}
