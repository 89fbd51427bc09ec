import type { Implementation, OperationName } from "../../core/calls/api.ts";
import type { Core } from "../../core/service.ts";
import type { Hashers } from "./objects/hashers.ts";
import type { Md5Thread } from "./objects/md5-thread.ts";
import type { Buckets } from "./store/buckets.ts";
import type { ChangeBucket } from "./store/changes.ts";
import type { Contents } from "./store/contents.ts";

export interface S3Context {
  core: Core;
  buckets: Buckets;
  contents: Contents;
  hashers: Hashers;
  md5Thread: Md5Thread;
  change: ChangeBucket;
}

export type Serves<Name extends OperationName<"s3">> = Implementation<"s3", Name, S3Context>;
