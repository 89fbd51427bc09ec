// Installs Millrace as a stranger would, from `npm pack` and from a git URL, into empty folders, and uses it there.
// Dependencies come fresh from the registry if it can give them, as users do not get our lockfile. It checks the last commit.
//   node scripts/check-install.mjs [pack] [git]
import assert from "node:assert/strict";
import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { chmodSync, cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { fileURLToPath, pathToFileURL } from "node:url";

const CHECKOUT = fileURLToPath(new URL("..", import.meta.url));
const NOBODY = { uid: 65_534, gid: 65_534 };
const PATIENCE_MS = 1_800_000;
const SHIPPED =
  /^(?:dist\/|runtimes\/python\/\w+\.py$|examples\/(?:orders|shop)\/|(?:package\.json|README\.md|LICENSE)$)/;

const APP = {
  "template.yaml": `
Transform: AWS::Serverless-2016-10-31
Globals: { Function: { CodeUri: src, MemorySize: 1024, Timeout: 30 } }
Resources:
  Node: { Type: AWS::Serverless::Function, Properties: { Runtime: nodejs22.x, Handler: typed.handler } }
  Python: { Type: AWS::Serverless::Function, Properties: { Runtime: python3.12, Handler: plain.handler } }
  Flow:
    Type: AWS::Serverless::StateMachine
    Properties:
      Type: EXPRESS
      Definition: { QueryLanguage: JSONata, StartAt: Add, States: { Add: { Type: Succeed, Output: "{% 40 + 2 %}" } } }
  Starter:
    Type: AWS::Serverless::Function
    Properties:
      Runtime: nodejs22.x
      Handler: starter.handler
      Environment: { Variables: { FLOW: !Ref Flow } }
      Policies: [{ Statement: [{ Effect: Allow, Action: "states:StartSyncExecution", Resource: !Ref Flow }] }]`,
  "src/typed.ts": "export const handler = async (event: { n: number }) => event.n * 2;",
  "src/plain.py": "def handler(event, context):\n    return event['n'] * 2\n",
  "src/starter.mjs": `import { SFN } from "@aws-sdk/client-sfn";
export const handler = async () => Number((await new SFN().startSyncExecution({ stateMachineArn: process.env.FLOW })).output);`,
};

const USE_LIBRARY = `
async function main(): Promise<void> {
  const aws = await millrace.startMillrace({ clock: "manual" });
  const beforeMs: number = aws.clock.now().getTime();
  await aws.clock.advance({ seconds: 42 });
  console.log(aws.clock.now().getTime() - beforeMs);
  await aws.close();
}
// @ts-expect-error If the types were missing, this would pass.
const _wrong: millrace.MillraceOptions = { chaos: { seed: 1, rules: [{ fault: "no-such-fault" }] } };
void main();`;

const run = (file, args, options) =>
  execFileSync(file, args, {
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"],
    timeout: PATIENCE_MS,
    ...options,
  });

function writeFiles(folder, files) {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(join(folder, path, ".."), { recursive: true });
    writeFileSync(join(folder, path), text);
  }
}

/**
 * Compiling better-sqlite3 takes minutes. Its installer looks in a local folder first, so offer it the checkout's binary.
 * The name holds the version and the ABI: any other is downloaded or compiled as usual.
 */
function offerSqliteBinary(folder) {
  const source = join(CHECKOUT, "node_modules", "better-sqlite3");
  const { version } = JSON.parse(readFileSync(join(source, "package.json"), "utf8"));
  const name = `better-sqlite3-v${version}-node-v${process.versions.modules}-${process.platform}-${process.arch}.tar.gz`;
  run("tar", ["-czf", join(folder, name), "-C", source, "build/Release/better_sqlite3.node"]);
  return { npm_config_better_sqlite3_local_prebuilds: folder };
}

/** Packs a clone, since packing builds anew and something may be running from the checkout's dist/. */
function pack(work) {
  const clone = join(work, "clone");
  run("git", ["clone", "--quiet", CHECKOUT, clone]);
  run("ln", ["-s", join(CHECKOUT, "node_modules"), clone]);
  run("npm", ["pack", "--loglevel=error", "--pack-destination", work], { cwd: clone });
  return join(
    work,
    readdirSync(work).find((name) => name.endsWith(".tgz")),
  );
}

function gitUrl() {
  return `git+${pathToFileURL(CHECKOUT).href.replace(/\/$/, "")}#${run("git", ["rev-parse", "HEAD"], { cwd: CHECKOUT }).trim()}`;
}

/**
 * The AWS SDK is released as many packages at once, and a registry may list one before another that it needs. Then the
 * install begins from our lockfile. A range of ours that nothing satisfies still fails.
 */
function install(project, source, env) {
  // With --engine-strict, a dependency that has dropped this version of Node fails the check.
  const args = ["install", "--engine-strict", "--no-audit", "--no-fund", "--loglevel=error", source];
  const { status, stderr, error } = spawnSync("npm", args, {
    cwd: project,
    env,
    encoding: "utf8",
    timeout: PATIENCE_MS,
  });
  assert.ifError(error);
  if (status === 0) return;
  assert.match(stderr, /code ETARGET/, stderr);
  console.warn(`${stderr}The newest dependencies cannot be installed just now. Checking with the lockfile's.`);
  writeFiles(project, { "package-lock.json": run("git", ["show", "HEAD:package-lock.json"], { cwd: CHECKOUT }) });
  run("npm", args, { cwd: project, env });
}

function checkContents(project) {
  const root = join(project, "node_modules", "millrace");
  const files = run("find", [".", "-name", "node_modules", "-prune", "-o", "-type", "f", "-print"], { cwd: root });
  const paths = files.trim().replaceAll(/^\.\//gm, "").split("\n");
  const strays = paths.filter((path) => !SHIPPED.test(path) || /\.map$|(?<!\.d)\.[cm]?tsx?$/.test(path));
  assert.deepEqual(strays, [], "The package holds files that do not run.");
  const megabytes = (path) => (Number.parseInt(run("du", ["-sk", path]), 10) / 1024).toFixed(1);
  return `${paths.length} files in ${megabytes(root)} MB, and ${megabytes(join(project, "node_modules"))} MB with dependencies`;
}

/** Compiles an ES module and a CommonJS file against the installed types. The checkout lends only Node's own types. */
function compileLibraryUsers(project) {
  writeFiles(project, {
    "library.mts": `import * as millrace from "millrace";${USE_LIBRARY}`,
    "library.cts": `import millrace = require("millrace");${USE_LIBRARY}`,
  });
  const tools = join(CHECKOUT, "node_modules");
  const flags = ["--strict", "--module", "nodenext", "--typeRoots", join(tools, "@types"), "--types", "node"];
  run(process.execPath, [join(tools, "typescript/bin/tsc"), ...flags, "library.mts", "library.cts"], {
    cwd: project,
    stdio: "inherit",
  });
}

/** Runs `use` against a command that serves, and then stops it as Ctrl-C would. */
async function whileServing(args, readyText, options, use) {
  const child = spawn("npx", ["--no", "millrace", ...args, "--port", "0"], {
    ...options,
    detached: true,
    stdio: ["ignore", "pipe", "inherit"],
  });
  const closed = once(child, "close");
  const signal = (name) => child.exitCode ?? child.signalCode ?? process.kill(-child.pid, name);
  const deadline = setTimeout(signal, PATIENCE_MS, "SIGKILL");
  try {
    let output = "";
    await new Promise((resolve, reject) => {
      child.stdout.on("data", (text) => {
        output += text;
        if (output.includes(readyText) && /ready at \S+,/.test(output)) resolve();
      });
      closed.then(() => reject(new Error(`millrace ${args[0]} ended early:\n${output}`)), reject);
    });
    await use(/ready at (\S+),/.exec(output)[1]);
  } finally {
    signal("SIGINT");
    await closed;
    clearTimeout(deadline);
  }
}

async function checkConsole(endpoint) {
  const page = await fetch(`${endpoint}/console/`);
  assert.equal(page.status, 200, "The console's page is not served.");
  const links = [...(await page.text()).matchAll(/(?:src|href)="((?!data:)[^"]+\.(js|css))"/g)];
  assert.ok(links.length > 0, "The console's page loads no script.");
  for (const [, link, kind] of links) {
    const file = await fetch(new URL(link, page.url));
    assert.match(file.headers.get("content-type"), kind === "js" ? /javascript/ : /css/, link);
    assert.ok((await file.text()).length > 0, link);
  }
}

/** Works in a folder of the user's own inside the project. Another user cannot write to the install. */
async function useAs(project, user) {
  const home = join(project, user.uid ? "nobody" : "owner");
  writeFiles(home, APP);
  cpSync(join(project, "node_modules/millrace/examples/orders"), join(home, "orders"), { recursive: true });
  if (user.uid) run("chown", ["-R", `${user.uid}:${user.gid}`, home]);
  const env = {
    PATH: process.env.PATH,
    HOME: home,
    AWS_EC2_METADATA_DISABLED: "true",
    MILLRACE_LOG_LEVEL: "error",
    npm_config_offline: "true",
    npm_config_update_notifier: "false",
  };
  const options = { ...user, cwd: home, env };
  const millrace = (...args) => run("npx", ["--no", "millrace", ...args], options);

  assert.match(millrace("demo", "--orders", "50"), /Delivered 50 of 50 orders/);
  await whileServing(["serve"], "ready", options, async (endpoint) => {
    assert.equal((await fetch(`${endpoint}/_millrace/health`)).status, 200);
    assert.match(millrace("up", "orders", "--endpoint", endpoint, "--no-watch"), /Deployed orders/);
    await checkConsole(endpoint);
  });
  await whileServing(["up"], "Deployed", options, (endpoint) => {
    assert.match(millrace("status", "--endpoint", endpoint), /Stack orders/, "The data did not outlast a restart.");
    for (const name of ["Node", "Python", "Starter"]) {
      const reply = millrace("invoke", name, "--payload", '{"n": 21}', "--json", "--endpoint", endpoint);
      assert.equal(JSON.parse(reply).payload, 42, reply);
    }
  });
  for (const file of ["library.mjs", "library.cjs"]) {
    assert.equal(run(process.execPath, [join(project, file)], options), "42000\n");
  }
}

const SOURCES = { pack, git: gitUrl };
const wanted = process.argv.length > 2 ? process.argv.slice(2) : Object.keys(SOURCES);
assert.ok(
  wanted.every((name) => Object.hasOwn(SOURCES, name)),
  "Give pack, git, or nothing for both.",
);

const work = mkdtempSync(join(tmpdir(), "millrace-install-"));
try {
  chmodSync(work, 0o755);
  const env = { ...process.env, ...offerSqliteBinary(work) };
  const users = process.getuid() === 0 ? [{}, NOBODY] : [{}];
  for (const name of wanted) {
    const startedMs = Date.now();
    const project = join(work, name);
    writeFiles(project, { "package.json": '{ "private": true }' });
    install(project, SOURCES[name](work), env);
    const size = checkContents(project);
    compileLibraryUsers(project);
    for (const user of users) await useAs(project, user);
    console.log(
      `The install from ${name} works: ${size}. Checked in ${Math.round((Date.now() - startedMs) / 1000)} s.`,
    );
  }
} finally {
  rmSync(work, { recursive: true, force: true, maxRetries: 5 });
}
