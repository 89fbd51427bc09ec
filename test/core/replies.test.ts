import { spawnSync } from "node:child_process";
import { cpSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { expect, onTestFinished, test } from "vitest";

const OPERATION = /^(export const \w+: (Serves<"\w+">) = (async )?\([^)]*\)) =>/gm;

function withReturnTypes(source: string): string {
  return source.replace(OPERATION, (_, head, type, isAsync) =>
    isAsync ? `${head}: Promise<Awaited<ReturnType<${type}>>> =>` : `${head}: ReturnType<${type}> =>`,
  );
}

// The codecs would drop a misspelt member in silence, and TypeScript looks for one only where the function itself states
// its return type. So this compiles a copy in which every operation does.
test("no operation's reply has a member that the SDK does not know", () => {
  const copy = mkdtempSync(join(tmpdir(), "millrace-replies-"));
  onTestFinished(() => rmSync(copy, { recursive: true }));
  for (const name of ["src", "runtimes", "package.json", "tsconfig.json"])
    cpSync(name, join(copy, name), { recursive: true });
  symlinkSync(resolve("node_modules"), join(copy, "node_modules"));
  for (const file of readdirSync("src/services", { recursive: true, encoding: "utf8" })) {
    const path = join("src/services", file);
    if (file.endsWith(".ts")) writeFileSync(join(copy, path), withReturnTypes(readFileSync(path, "utf8")));
  }
  const misspelt = `import type { Serves } from "./context.ts";
export const getQueueUrl: Serves<"GetQueueUrl"> = async () => ({ QueueUrl: "", QueueUri: "" });`;
  writeFileSync(join(copy, "src/services/sqs/misspelt.ts"), withReturnTypes(misspelt));

  const { stdout } = spawnSync(process.execPath, ["node_modules/typescript/bin/tsc"], { cwd: copy, encoding: "utf8" });
  expect(stdout.match(/^\S.*/gm)).toEqual([expect.stringMatching(/^src\/services\/sqs\/misspelt\.ts.*QueueUri/)]);
});
