#!/usr/bin/env node
import { readFileSync } from "node:fs";
import { Command } from "commander";
import { AwsError, MillraceError } from "../core/errors.ts";
import { printable } from "../core/log.ts";
import { packageFile } from "../core/machine/package-files.ts";
import { addClockCommand } from "./clock.ts";
import { addCostCommand } from "./cost.ts";
import { addDemoCommand } from "./demo.ts";
import { addDownCommand } from "./down.ts";
import { addEnvCommand } from "./env.ts";
import { addInvokeCommand } from "./invoke.ts";
import { addLogsCommand } from "./logs.ts";
import { addServeCommand } from "./serve.ts";
import { addStatusCommand } from "./status.ts";
import { addStoreCommands } from "./store.ts";
import { addTokenCommand } from "./token.ts";
import { addTraceCommand } from "./trace.ts";
import { addTuneCommand } from "./tune.ts";
import { addUpCommand } from "./up.ts";

const manifest = readFileSync(packageFile("package.json"), "utf8");
const { version, description } = JSON.parse(manifest) as { version: string; description: string };
// The SDK's notice about Node versions is for those who chose the SDK's version, and here that is not the user.
process.env.AWS_SDK_JS_NODE_VERSION_SUPPORT_WARNING_DISABLED ??= "true";

const program = new Command("millrace").description(`${description}.`).version(version);
addServeCommand(program);
addUpCommand(program);
addDownCommand(program);
addDemoCommand(program);
addStatusCommand(program);
addInvokeCommand(program);
addLogsCommand(program);
addTraceCommand(program);
addTokenCommand(program);
addEnvCommand(program);
addClockCommand(program);
addCostCommand(program);
addTuneCommand(program);
addStoreCommands(program);

try {
  await program.parseAsync();
} catch (error) {
  if (!(error instanceof MillraceError || error instanceof AwsError)) throw error;
  process.stderr.write(`millrace: ${printable(error.message)}\n`);
  process.exitCode = 1;
}
