import { type Command, InvalidArgumentError, type Option } from "commander";
import { codeOf, MillraceError } from "../core/errors.ts";
import { runGuarded } from "../core/time/timers.ts";
import type { AppOptions, Deployer, Deployment, DeployOptions } from "../project/index.ts";
import { clientConfigFor } from "../server/client-settings.ts";
import { badOption } from "../server/options.ts";
import type { Server } from "../server/server.ts";
import { announceServer, isMillraceAt } from "./local-server.ts";
import { remoteFrom, shellRegion } from "./remote.ts";
import { serveFromFlags } from "./serve.ts";
import { addServerFlags, flag } from "./server-flags.ts";
import { shellWord } from "./shell.ts";
import { Printer } from "./up-printer.ts";

type Pairs = Record<string, string>;

type DeployTo = (target: Pick<DeployOptions, "clientConfig" | "publicUrl">) => Promise<FirstRun>;

interface FirstRun {
  deployer: Deployer;
  deployment: Deployment;
  startedMs: number;
}

interface UpFlags extends Pick<DeployOptions, "region" | "ssm" | "stackName" | "configEnv" | "allowDelete" | "strict"> {
  endpoint?: string;
  parameter?: Pairs;
  secret?: Pairs;
  watch: boolean;
  json?: boolean;
  inspect?: string;
}

export function addUpCommand(program: Command): void {
  const command = program
    .command("up")
    .description("start the server, deploy a SAM or CDK app, and reload it on save")
    .argument("[template]", "a template, a CDK project, a cdk.out folder, or a folder with one (default: this one)");
  const ownFlags = [
    pairs(flag("--parameter <name=value>", "a template parameter (repeatable)")),
    pairs(flag("--ssm <name=value>", "a value for {{resolve:ssm:NAME}} (repeatable)")),
    pairs(flag("--secret <id=value>", "a value for {{resolve:secretsmanager:ID}} (repeatable)")),
    flag("--stack-name <name>", "the stack's name (default: from samconfig.toml, or the folder's)"),
    flag("--config-env <name>", "the section of samconfig.toml to read"),
    flag("--region <region>", "the region to deploy to (default: from samconfig.toml, or AWS_REGION)"),
    flag("--allow-delete", "allow deleting and replacing resources that hold data"),
    flag("--strict", "fail if anything in the template is skipped"),
    flag("--endpoint <url>", "deploy to this running server instead of starting one"),
    flag("--no-watch", "do not reload on save; with --endpoint, exit once deployed"),
  ];
  for (const option of ownFlags) command.addOption(option);
  command.option("--json", "print one line of JSON for each deployment");
  const firstServerFlag = command.options.length;
  addServerFlags(command).action((template?: string) => up(command, template, command.options.slice(firstServerFlag)));
}

function pairs(option: Option): Option {
  return option.argParser((text: string, earlier: Pairs = {}): Pairs => {
    const [, name, value] = /^([^=]+)=(.*)$/s.exec(text) ?? [];
    if (name === undefined || value === undefined) throw new InvalidArgumentError("Write it as NAME=VALUE.");
    return { ...earlier, [name]: value };
  });
}

async function up(command: Command, template: string | undefined, serverFlags: readonly Option[]): Promise<void> {
  const flags = command.opts<UpFlags>();
  const { endpoint, parameter: parameters, secret: secrets, ssm, stackName, configEnv, allowDelete, strict } = flags;
  if (endpoint) refuseServerFlags(command, serverFlags);
  const app: AppOptions = { template, parameters, ssm, secrets, stackName, configEnv, region: flags.region };
  const defaultRegion = shellRegion();
  const { CdkProject, Deployer, preview, Reloader } = await import("../project/index.ts");
  const printer = new Printer(flags.json ?? false);
  const firstReadMs = Date.now();
  const cdkProject = CdkProject.at(template ?? ".", flags.region ?? defaultRegion, (run) =>
    printer.note(`Running ${run}`),
  );
  await cdkProject?.refresh();
  const { region, names } = await preview(app, defaultRegion);
  if (flags.inspect) command.setOptionValue("inspect", names.functionName(flags.inspect));

  const deployTo: DeployTo = async ({ clientConfig, publicUrl }) => {
    const target = { publicUrl, clientConfig: { ...clientConfig, region: defaultRegion } };
    const deployer = new Deployer({ ...app, ...target, allowDelete, strict, cdkProject });
    const startedMs = Date.now();
    return { deployer, startedMs, deployment: await deployer.deploy() };
  };
  const { deployer, deployment, startedMs } = endpoint
    ? await deployTo(remoteFrom(command))
    : await serveWith(deployTo, command, region);
  printer.deployed(deployment, Date.now() - startedMs);
  if (!flags.watch) return;
  new Reloader(deployer, printer, firstReadMs);
  printer.note("Watching for changes. Press Ctrl-C to stop.");
}

function refuseServerFlags(command: Command, serverFlags: readonly Option[]): void {
  const given = serverFlags.find(
    (option) => option.long !== "--keys-file" && command.getOptionValueSource(option.attributeName()) === "cli",
  );
  if (given)
    throw badOption(`${given.long} is for a server that up starts. With --endpoint, give it to that server instead.`);
}

/** The server reports itself healthy only once the app is deployed, so that a script can wait for that. */
async function serveWith(deployTo: DeployTo, command: Command, region: string): Promise<FirstRun> {
  let firstRun: FirstRun | undefined;
  const prepare = async ({ endpoint, node: { core } }: Server): Promise<void> => {
    runGuarded(core.log, "leave this server's address for other commands", () =>
      announceServer(process.cwd(), endpoint),
    );
    const clientConfig = clientConfigFor(core.localEndpoint, core.config.keys[0]);
    firstRun = await deployTo({ clientConfig, publicUrl: core.publicEndpoint });
  };
  await serveFromFlags(command, { region, prepare, quiet: command.opts<UpFlags>().json }).catch(async (error) => {
    throw (await adviceIfRunning(command, error)) ?? error;
  });
  return firstRun as FirstRun;
}

/** A Millrace that was started in the same folder holds the data folder too, and that is noticed first. */
async function adviceIfRunning(command: Command, error: unknown): Promise<MillraceError | undefined> {
  const { port } = command.opts<{ port: number }>();
  const endpoint = `http://127.0.0.1:${port}`;
  if (!/^(?:PORT_IN_USE|DATA_DIR_LOCKED)$/.test(codeOf(error) ?? "") || !(await isMillraceAt(endpoint)))
    return undefined;
  const deploy = ["millrace up", ...command.args.map(shellWord), "--endpoint", endpoint].join(" ");
  const message = `Another Millrace is running on port ${port}. Pass a different --port, or deploy to that one:\n  ${deploy}`;
  return new MillraceError("PORT_IN_USE", message, { cause: error });
}
