// The pages that list what the code has.
import { execFile } from "node:child_process";
import { readdirSync } from "node:fs";
import { promisify } from "node:util";
import { expect, test } from "vitest";
import { FAULT_RATES } from "../../src/core/chaos.ts";
import { runCommand } from "../support/command.ts";
import { codeSpansOf, read, rowsOf, sectionOf } from "./markdown.ts";

const CONFIGURATION = "docs/configuration.md";
const TESTING = "docs/testing.md";

const matchesOf = (text, pattern) => [...text.matchAll(pattern)].map(([, found]) => found);
const membersOf = (file, name) =>
  matchesOf(new RegExp(`interface ${name}\\b[^]*?\\n}`).exec(read(file))[0], /^ {2}(?:readonly )?(\w+)[?:(]/gm);
const namesIn = (rows, column) =>
  rows.flatMap((row) => codeSpansOf(row[column] ?? "")).map((span) => /^\w+/.exec(span)[0]);

/** Lines of "command flag variable default", from the help of a command and of all below it. */
async function flagsInHelp(command) {
  const env = { AWS_REGION: "", AWS_DEFAULT_REGION: "" };
  const [own, commands = ""] = (await runCommand([...command, "--help"], { env })).stdout.split("\nCommands:");
  const flags = own
    .replace(/\n {4,}/g, " ")
    .match(/^ {2}-.*/gm)
    .map((line) => [
      /--[\w-]+/.exec(line)[0],
      /env: (\w+)/.exec(line)?.[1],
      /default: ["[]?(\S+?)["\]]?(?:\)|, env)/.exec(line)?.[1],
    ])
    .filter(([flag]) => flag !== "--help" && flag !== "--version")
    .map((facts) => [command.join(" "), ...facts].join(" "));
  for (const name of matchesOf(commands, /^ {2}(?!help)(\w+)/gm))
    flags.push(...(await flagsInHelp([...command, name])));
  return flags;
}

function flagsInPage() {
  return matchesOf(read(CONFIGURATION), /^## (.*)/gm).flatMap((heading) => {
    const shared = /^For (.*?)\.(?: |$)/m.exec(sectionOf(CONFIGURATION, heading))?.[1];
    return rowsOf(CONFIGURATION, heading)
      .filter((row) => row.Flag)
      .flatMap((row) => {
        const facts = [row.Flag, row.Variable, row.Default].map((cell) => codeSpansOf(cell)[0]);
        return codeSpansOf(row.Command ?? shared).map((command) => [command, ...facts].join(" "));
      });
  });
}

test("the configuration page has each flag of each command, with its variable and default", {
  timeout: 180_000,
}, async () => {
  expect(flagsInPage().sort()).toEqual((await flagsInHelp([])).sort());
});

test("the configuration page names each variable that the server reads", () => {
  const files = readdirSync("src", { recursive: true }).filter((file) => file.endsWith(".ts"));
  const source = files.map((file) => read(`src/${file}`)).join("\n");
  const reads = source.match(/process\.env\.\w+\b(?! \?\?=)|\{[^{}]*\} = process\.env/g).join(" ");
  const variables = new Set(reads.match(/\b[A-Z][A-Z_]+\b/g));
  expect(variables).toContain("MILLRACE_ACCESS_KEY_ID");
  expect([...variables].filter((name) => !read(CONFIGURATION).includes(`\`${name}\``))).toEqual([]);
});

test("the pages have each option and member of the library", () => {
  const library = rowsOf(TESTING, "The library");
  const options = [
    ...membersOf("src/core/config.ts", "ServerOptions"),
    ...membersOf("src/index.ts", "MillraceOptions"),
  ];
  expect(new Set(namesIn([...library, ...rowsOf(CONFIGURATION, "Library options")], "Option"))).toEqual(
    new Set(options),
  );
  expect(new Set(namesIn(library, "Member"))).toEqual(new Set(membersOf("src/index.ts", "Millrace")));
});

test("the testing page has each fault with its rate, and each control", () => {
  const rates = rowsOf(TESTING, "Chaos").map((row) => [codeSpansOf(row.Fault)[0], Number(row["Usual rate"])]);
  expect(Object.fromEntries(rates)).toEqual(FAULT_RATES);
  const controls = rowsOf(TESTING, "From other languages").flatMap((row) => codeSpansOf(row.Request));
  expect(controls.sort()).toEqual(matchesOf(read("src/server/test-controls.ts"), /"([A-Z]+ \/[^"]+)"/g).sort());
});

test("the compatibility page is current", async () => {
  const { stdout } = await promisify(execFile)(process.execPath, ["scripts/compatibility.mjs", "--print"]);
  expect(read("docs/compatibility.md"), "Run: node scripts/compatibility.mjs").toBe(stdout);
});
