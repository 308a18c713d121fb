/** What a target supplies to the pre-link passes, which are otherwise the same for every target. */

/** In the order of `memory_scope`'s values. */
export const MEMORY_SCOPES = ["work_item", "work_group", "device", "all_devices", "sub_group"] as const;
export type MemoryScope = (typeof MEMORY_SCOPES)[number];

export interface TargetHooks {
  /** The `syncscope` of each memory scope. The empty name is the whole system. */
  scopeNames: Record<MemoryScope, string>;
}
