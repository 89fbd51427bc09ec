import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Cache } from "../../core/coordination/cache.ts";
import type { StoredPolicies } from "../../core/permissions/stored-policies.ts";
import type { Core } from "../../core/service.ts";
import type { Budgets } from "./limits/budgets.ts";
import type { Watchers } from "./reading/watchers.ts";
import type { Shard } from "./store/shards.ts";
import type { Append } from "./writing/writer.ts";

export interface KinesisParts extends Core {
  budgets: Budgets;
  watchers: Watchers;
  policies: StoredPolicies;
  /** A stream's open shards in hash order, by `layoutKey`. */
  layouts: Cache<Shard[]>;
}

export interface KinesisContext extends KinesisParts {
  append: Append;
}

export type Serves<Name extends OperationName<"kinesis">> = Implementation<"kinesis", Name, KinesisContext>;
