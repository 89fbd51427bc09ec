import { Cache } from "../../../core/coordination/cache.ts";
import type { Reader, Tx } from "../../../core/database/types.ts";
import { setLevels } from "../../../core/meter/levels.ts";
import { LEVEL } from "../../../core/meter/usage.ts";
import type { Core } from "../../../core/service.ts";
import { type FunctionLimits, Limits } from "../concurrency/admission.ts";
import { usageSuffix } from "../invocation/metrics.ts";
import { type FunctionVersion, LATEST, type LambdaFunction, provisionedByVersion, QUALIFIED_PARTS } from "../model.ts";
import { type FunctionKey, functionArn } from "../names.ts";

/** Sent with "<region> <name>" after any change to a function. */
export const FUNCTION_CHANGED = "lambda:function";

type Row = { record: string };

/** A function is one row, changed as a whole under its lock. Cached values are shared, and must not be changed. */
export class FunctionStore {
  readonly #core: Core;
  readonly #functions: Cache<LambdaFunction>;
  readonly #versions: Cache<FunctionVersion>;
  readonly #limits: Cache<Limits>;

  constructor(core: Core) {
    this.#core = core;
    this.#functions = new Cache(core, "lambda-functions");
    this.#versions = new Cache(core, "lambda-versions");
    this.#limits = new Cache(core, "lambda-limits");
  }

  peek({ region, name }: FunctionKey): LambdaFunction | undefined {
    return this.#functions.peek(`${region} ${name}`);
  }

  find({ region, name }: FunctionKey, tx?: Tx): Promise<LambdaFunction | undefined> {
    return this.#functions.get(`${region} ${name}`, (reader) => read(reader, region, name), tx);
  }

  /** A private copy, to change and `save`. It holds off other writers even where there is no such function yet. */
  async lock(tx: Tx, { region, name }: FunctionKey): Promise<LambdaFunction | undefined> {
    await tx.lock(`lambda function ${region} ${name}`);
    return read(tx, region, name);
  }

  async save(tx: Tx, fn: LambdaFunction): Promise<void> {
    const provisioned = [...fn.provisioned.keys()].flatMap((qualifier) => provisionedByVersion(fn, qualifier));
    const limits =
      fn.reserved === undefined && provisioned.length === 0 ? null : { reserved: fn.reserved, provisioned };
    await this.#meterProvisioned(tx, fn, provisioned);
    await tx.run(
      `INSERT INTO lambda_functions (region, name, record, limits, provisioned) VALUES (?, ?, ?, ?, ?)
       ON CONFLICT (region, name) DO UPDATE
       SET record = excluded.record, limits = excluded.limits, provisioned = excluded.provisioned`,
      fn.region,
      fn.name,
      JSON.stringify(fn, (_key, value) => (value instanceof Map ? [...value] : value)),
      limits && JSON.stringify(limits),
      fn.provisioned.size,
    );
    this.#changed(tx, fn);
  }

  async delete(tx: Tx, fn: LambdaFunction): Promise<void> {
    const { region, name } = fn;
    await this.#meterProvisioned(tx, fn, []);
    await tx.run("DELETE FROM lambda_functions WHERE region = ? AND name = ?", region, name);
    await tx.run("DELETE FROM lambda_versions WHERE region = ? AND name = ?", region, name);
    await tx.run("DELETE FROM lambda_urls WHERE region = ? AND name = ?", region, name);
    this.#versions.invalidate(tx);
    this.#changed(tx, { region, name });
  }

  async list(reader: Reader, region: string, afterName: string, limit: number): Promise<LambdaFunction[]> {
    const sql = "SELECT record FROM lambda_functions WHERE region = ? AND name > ? ORDER BY name LIMIT ?";
    return (await reader.all<Row>(sql, region, afterName, limit)).map(decode);
  }

  async count(reader: Reader, region: string): Promise<number> {
    const sql = "SELECT COUNT(*) AS count FROM lambda_functions WHERE region = ?";
    return (await reader.get<{ count: number }>(sql, region))?.count ?? 0;
  }

  provisionedKeys(reader: Reader): Promise<FunctionKey[]> {
    return reader.all("SELECT region, name FROM lambda_functions WHERE provisioned > 0");
  }

  keysNamed(reader: Reader, name: string): Promise<FunctionKey[]> {
    return reader.all("SELECT region, name FROM lambda_functions WHERE name = ?", name);
  }

  async findVersion(fn: LambdaFunction, version: string, tx?: Tx): Promise<FunctionVersion | undefined> {
    if (version === LATEST) return fn.latest;
    if (!/^[1-9]\d{0,14}$/.test(version)) return undefined;
    const load = async (reader: Reader): Promise<FunctionVersion | undefined> => {
      const sql = "SELECT record FROM lambda_versions WHERE region = ? AND name = ? AND version = ?";
      const row = await reader.get<Row>(sql, fn.region, fn.name, Number(version));
      return row && JSON.parse(row.record);
    };
    return this.#versions.get(`${fn.region} ${fn.name} ${version}`, load, tx);
  }

  /** For an alias, its main version. */
  findQualified(fn: LambdaFunction, qualifier = LATEST, tx?: Tx): Promise<FunctionVersion | undefined> {
    return this.findVersion(fn, fn.aliases.get(qualifier)?.version ?? qualifier, tx);
  }

  async listVersions(reader: Reader, fn: FunctionKey, afterNumber: number, limit: number): Promise<FunctionVersion[]> {
    const sql =
      "SELECT record FROM lambda_versions WHERE region = ? AND name = ? AND version > ? ORDER BY version LIMIT ?";
    return (await reader.all<Row>(sql, fn.region, fn.name, afterNumber, limit)).map(({ record }) => JSON.parse(record));
  }

  async addVersion(tx: Tx, { region, name }: FunctionKey, version: FunctionVersion): Promise<void> {
    const sql = "INSERT INTO lambda_versions (region, name, version, record) VALUES (?, ?, ?, ?)";
    await tx.run(sql, region, name, Number(version.version), JSON.stringify(version));
  }

  async deleteVersion(tx: Tx, { region, name }: FunctionKey, version: string): Promise<void> {
    const sql = "DELETE FROM lambda_versions WHERE region = ? AND name = ? AND version = ?";
    await tx.run(sql, region, name, Number(version));
    this.#versions.invalidate(tx, `${region} ${name} ${version}`);
  }

  async addUrl(tx: Tx, { region, name }: FunctionKey, qualifier: string, id: string): Promise<void> {
    const sql = "INSERT INTO lambda_urls (id, region, name, qualifier) VALUES (?, ?, ?, ?)";
    await tx.run(sql, id, region, name, qualifier);
  }

  async deleteUrl(tx: Tx, { region, name }: FunctionKey, qualifier: string): Promise<void> {
    await tx.run("DELETE FROM lambda_urls WHERE region = ? AND name = ? AND qualifier = ?", region, name, qualifier);
  }

  findUrl(reader: Reader, id: string): Promise<(FunctionKey & { qualifier: string }) | undefined> {
    return reader.get("SELECT region, name, qualifier FROM lambda_urls WHERE id = ?", id);
  }

  peekLimits(region: string): Limits | undefined {
    return this.#limits.peek(region);
  }

  async limits(region: string): Promise<Limits> {
    const load = (reader: Reader): Promise<Limits> => this.readLimits(reader, region);
    return (await this.#limits.get(region, load)) ?? load(this.#core.db);
  }

  async readLimits(reader: Reader, region: string): Promise<Limits> {
    const sql = "SELECT name, limits FROM lambda_functions WHERE region = ? AND limits IS NOT NULL";
    const functions = new Map<string, FunctionLimits>();
    for (const row of await reader.all<{ name: string; limits: string }>(sql, region)) {
      const { reserved, provisioned } = JSON.parse(row.limits);
      functions.set(row.name, { reserved, provisioned: new Map(provisioned) });
    }
    return new Limits(this.#core.config.accountConcurrency, functions);
  }

  /** Provisioned concurrency is billed for as long as it is configured. */
  async #meterProvisioned(tx: Tx, fn: LambdaFunction, counts: [version: string, count: number][]): Promise<void> {
    const hadAny = "SELECT 1 FROM lambda_functions WHERE region = ? AND name = ? AND provisioned > 0";
    if (counts.length === 0 && !(await tx.get(hadAny, fn.region, fn.name))) return;
    const levels: Record<string, number> = {};
    for (const [version, count] of counts) {
      const settings = (await this.findVersion(fn, version, tx))?.settings ?? fn.latest.settings;
      const level = LEVEL.lambdaProvisionedGb + usageSuffix(settings);
      levels[level] = (levels[level] ?? 0) + (count * settings.MemorySize) / 1024;
    }
    await setLevels(tx, functionArn(fn), this.#core.clock.nowMs(), levels);
  }

  #changed(tx: Tx, { region, name }: FunctionKey): void {
    this.#functions.invalidate(tx, `${region} ${name}`);
    this.#limits.invalidate(tx, region);
    this.#core.signals.afterCommit(tx, FUNCTION_CHANGED, `${region} ${name}`);
  }
}

async function read(reader: Reader, region: string, name: string): Promise<LambdaFunction | undefined> {
  const row = await reader.get<Row>("SELECT record FROM lambda_functions WHERE region = ? AND name = ?", region, name);
  return row && decode(row);
}

function decode(row: Row): LambdaFunction {
  const fn = JSON.parse(row.record);
  for (const part of QUALIFIED_PARTS) fn[part] = new Map(fn[part]);
  return fn;
}
