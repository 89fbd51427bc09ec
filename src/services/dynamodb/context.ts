import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Cache } from "../../core/coordination/cache.ts";
import type { StoredPolicies } from "../../core/permissions/stored-policies.ts";
import type { Core } from "../../core/service.ts";
import type { Budgets } from "./capacity/budgets.ts";
import type { ExpressionReader } from "./expressions/request.ts";
import type { RowReader } from "./items/shared-reads.ts";
import type { StaleReads } from "./items/stale-reads.ts";
import type { Writer } from "./items/writer.ts";
import type { Table } from "./tables/table.ts";

export interface DynamoDbParts extends Core {
  /** By ARN. */
  tables: Cache<Table>;
  policies: StoredPolicies;
  budgets: Budgets;
  staleReads: StaleReads;
  readShared: RowReader;
  expressions: ExpressionReader;
}

export interface DynamoDbContext extends DynamoDbParts {
  write: Writer;
}

export type Serves<Name extends OperationName<"dynamodb">> = Implementation<"dynamodb", Name, DynamoDbContext>;
