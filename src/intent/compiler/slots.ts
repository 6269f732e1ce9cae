import type { Severity, SkillSlot, SlotValue } from "../script/skill.ts";
import { describeExcess, scalarIn } from "../script/slot-values.ts";
import type { Unknown } from "./intent.ts";

/** A memory that a `resolve` found. */
export interface ResolvedMemory {
  memory: string;
  text: string;
  /** What it gives to a slot. */
  value: string;
  untrusted: boolean;
}

/** A skill's inputs while its procedure runs. The request's own words come first, then memories, then defaults. */
export class Slots {
  readonly bound = new Map<string, ResolvedMemory[]>();
  readonly #declared: Map<string, SkillSlot>;
  readonly #said = new Map<string, SlotValue>();
  readonly #resolved = new Map<string, SlotValue>();
  /** The slots that were given a value over their `max`. No memory or default may fill them instead. */
  readonly #refused = new Set<string>();
  readonly #gaps = new Map<string, Unknown>();
  readonly #blocking = new Set<string>();

  constructor(inputs: readonly SkillSlot[], given: ReadonlyMap<string, SlotValue | null | undefined>) {
    this.#declared = new Map(inputs.map((slot) => [slot.name, slot]));
    for (const slot of inputs) {
      const { name } = slot;
      const value = given.get(name) ?? "";
      const excess = value !== "" && describeExcess(value, slot);
      if (excess) {
        this.#refused.add(name);
        this.#blocking.add(name);
        const reason = `The ${toSlotLabel(name)} ${excess}.`;
        this.#gaps.set(name, { slot: name, severity: "blocking", reason });
      } else if (String(value).trim() !== "") this.#said.set(name, value);
      if (slot.required) this.markUnknown(name, "blocking");
    }
  }

  get unknowns(): Unknown[] {
    return [...this.#gaps.values()];
  }

  get isBlocked(): boolean {
    return this.#blocking.size > 0;
  }

  get values(): Record<string, SlotValue> {
    return Object.fromEntries(
      this.#declared.keys().flatMap((name) => {
        const value = this.get(name);
        return value === undefined ? [] : [[name, value] as const];
      }),
    );
  }

  declared(name: string): SkillSlot | undefined {
    return this.#declared.get(name);
  }

  isRefused(name: string): boolean {
    return this.#refused.has(name);
  }

  said(name: string): SlotValue | undefined {
    return this.#said.get(name);
  }

  get(name: string): SlotValue | undefined {
    if (this.#refused.has(name)) return undefined;
    return this.#said.get(name) ?? this.#resolved.get(name) ?? this.#declared.get(name)?.default;
  }

  /** A search can find the wrong thing, so it fills only a slot that the request left empty. */
  bind(name: string, found: readonly ResolvedMemory[]): void {
    const slot = this.#declared.get(name);
    if (!slot || found.length === 0 || this.#refused.has(name) || this.bound.has(name)) return;
    if (this.#said.has(name)) {
      this.bound.set(name, [...found]);
      return;
    }
    const { type, max } = slot;
    const fitting = found
      .flatMap((each) => {
        const value = scalarIn(each.value, type);
        return value === undefined || (!type.list && describeExcess(value, slot)) ? [] : { each, value };
      })
      .slice(0, type.list ? max : 1);
    if (!fitting[0]) return;
    const memories = fitting.map(({ each }) => each);
    this.bound.set(name, memories);
    this.#resolved.set(name, type.list ? fitting.map(({ value }) => value) : fitting[0].value);
    this.#gaps.delete(name);
    this.#blocking.delete(name);
  }

  /** Does nothing to a slot that has a value, and never makes a blocking gap a lesser one. */
  markUnknown(name: string, wanted: Severity, reason?: string): void {
    if (this.get(name) !== undefined || this.#refused.has(name)) return;
    if (wanted === "blocking") this.#blocking.add(name);
    this.#gaps.set(name, {
      slot: name,
      severity: this.#blocking.has(name) ? "blocking" : wanted,
      reason: reason ?? this.#gaps.get(name)?.reason ?? `The request does not give the ${toSlotLabel(name)}.`,
    });
  }
}

export function toSlotLabel(name: string): string {
  return name.replace(/[_-]+/g, " ");
}
