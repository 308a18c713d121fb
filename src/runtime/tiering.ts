/**
 * Decides when a kernel gets tuned code, and on which facts. A fact is worth stating once its value has come twice,
 * and until it has had too many values: so a few recurring shapes each get their own code, and a counter gets none.
 */

import type { Fact, FactValue } from "./facts.js";
import type { Launch } from "./launch.js";
import { patienceFor, type Tournament } from "./tournament.js";

/** A kernel is hot after this much time, or this many launches, on code that could be better. */
const HOT_SECONDS = 0.005;
const HOT_LAUNCHES = 500;

const MOST_VALUES = 4;

/** After this many variants, only facts that have never changed are stated. */
const MOST_NEW_VARIANTS = 6;
const MOST_KEPT_VARIANTS = 12;

/**
 * Programs have phases, so what has been seen is forgotten after this much running time. It grows each time, which
 * keeps compiling a vanishing share of the whole.
 */
const FIRST_PHASE_SECONDS = 1;
const PHASE_GROWTH = 2;

/** How often a loop of short launches asks after the compiler, which takes a system call. */
const POLL_MILLISECONDS = 0.25;

/** What has been seen of one fact. */
interface History {
  fact: Fact;
  /** In the launch at hand. */
  value: FactValue;
  counts: Map<FactValue, number>;
  /** What `counts` had for that value before the launch. */
  count: number;
  worthStating: boolean;
}

interface Variant {
  basic: FactValue;
  /** For each fact, the value that the code assumes, if any. */
  assumed: (FactValue | undefined)[];
  stated: number;
  tournament: Tournament;
  lastUsed: number;
}

export interface Choice {
  /** Absent while there is no tuned code for the launch. */
  tournament: Tournament | undefined;
  /** Whether a variant with all that is worth stating has been asked for. */
  covered: boolean;
  settled: boolean;
}

const awaitsFirstCode = ({ tournament }: Variant) => tournament.compiling && !tournament.code;

export class Tiering {
  readonly #histories: History[];
  /** The most specialised come first. */
  #variants: Variant[] = [];
  #launches = 0;
  /** What has run on code that could be better. */
  #heat = { seconds: 0, launches: 0 };
  #newVariants = 0;
  #phaseSeconds = FIRST_PHASE_SECONDS;
  #phaseLeft = FIRST_PHASE_SECONDS;
  #nextPoll = 0;

  constructor(
    readonly basicFact: Fact,
    facts: Fact[],
    readonly tune: (launch: Launch, facts: Fact[]) => Tournament,
    /** Whether the cache has a tournament's standing for these facts. */
    readonly wasTuned: (launch: Launch, facts: Fact[]) => boolean,
  ) {
    this.#histories = facts.map((fact) => ({ fact, value: 0, counts: new Map(), count: 0, worthStating: false }));
  }

  choose(launch: Launch): Choice {
    const basic = this.basicFact.read(launch);
    this.#observe(launch);
    if (this.#launches++ === 0) this.#resume(launch, basic);
    this.#advance();
    const choice: Choice = { tournament: undefined, covered: false, settled: false };
    for (const variant of this.#variants) {
      if (variant.basic !== basic || !this.#holds(variant)) continue;
      if (!choice.covered && this.#covers(variant)) {
        choice.covered = true;
        choice.settled = variant.tournament.settled;
      }
      if (!choice.tournament && variant.tournament.code) {
        choice.tournament = variant.tournament;
        variant.lastUsed = this.#launches;
      }
      if (choice.covered && choice.tournament) break;
    }
    if (!choice.covered && this.#isHot(choice) && !this.#variants.some(awaitsFirstCode))
      this.#addVariant(launch, basic);
    return choice;
  }

  record({ covered }: Choice, seconds: number): void {
    if (!covered) {
      this.#heat.seconds += seconds;
      this.#heat.launches++;
    }
    this.#phaseLeft -= seconds;
    if (this.#phaseLeft > 0 || this.#launches < 2 * MOST_VALUES) return;
    this.#phaseSeconds *= PHASE_GROWTH;
    this.#phaseLeft = this.#phaseSeconds;
    this.#newVariants = 0;
    for (const { counts } of this.#histories) if (counts.size > 1) counts.clear();
  }

  /** Resolves when what is being compiled now has been. A failure is reported when its result is taken in. */
  async waitForCompiler(): Promise<void> {
    await Promise.allSettled(this.#variants.map(({ tournament }) => tournament.compiling?.promise()));
    this.#nextPoll = 0;
  }

  dispose(): void {
    for (const { tournament } of this.#variants.splice(0)) tournament.dispose();
  }

  /** A launch that an earlier process tuned for has come twice, and need not wait to be hot. */
  #resume(launch: Launch, basic: FactValue): void {
    const facts = this.#histories.map(({ fact }) => fact);
    if (!this.wasTuned(launch, facts)) return;
    this.#observe(launch);
    this.#addVariant(launch, basic);
  }

  /** Code that is already tuned has less to gain. */
  #isHot({ tournament }: Choice): boolean {
    const patience = patienceFor(tournament?.code?.artifact.compileSeconds ?? 0);
    const { seconds, launches } = this.#heat;
    return patience > HOT_SECONDS ? seconds >= patience : seconds >= HOT_SECONDS || launches >= HOT_LAUNCHES;
  }

  #observe(launch: Launch): void {
    const mostValues = this.#newVariants < MOST_NEW_VARIANTS ? MOST_VALUES : 1;
    for (const history of this.#histories) {
      const { counts } = history;
      const value = history.fact.read(launch);
      if (counts.size <= MOST_VALUES && (history.count < 2 || value !== history.value || counts.size === 0)) {
        history.count = counts.get(value) ?? 0;
        if (history.count < 2) counts.set(value, history.count + 1);
      }
      history.value = value;
      history.worthStating = history.count > 0 && counts.size <= mostValues;
    }
  }

  #advance(): void {
    if (this.#variants.every(({ tournament }) => tournament.settled) || performance.now() < this.#nextPoll) return;
    for (const { tournament } of this.#variants) tournament.advance();
    this.#nextPoll = performance.now() + POLL_MILLISECONDS;
  }

  #holds({ assumed }: Variant): boolean {
    return this.#histories.every(({ value }, index) => assumed[index] === undefined || assumed[index] === value);
  }

  #covers({ assumed }: Variant): boolean {
    return this.#histories.every(({ worthStating }, index) => !worthStating || assumed[index] !== undefined);
  }

  #addVariant(launch: Launch, basic: FactValue): void {
    this.#heat = { seconds: 0, launches: 0 };
    this.#newVariants++;
    if (this.#variants.length === MOST_KEPT_VARIANTS) {
      this.#variants.sort((a, b) => b.lastUsed - a.lastUsed);
      this.#variants.pop()?.tournament.dispose();
    }
    const facts = this.#histories.flatMap(({ fact, worthStating }) => (worthStating ? [fact] : []));
    this.#variants.push({
      basic,
      assumed: this.#histories.map(({ value, worthStating }) => (worthStating ? value : undefined)),
      stated: facts.length,
      tournament: this.tune(launch, facts),
      lastUsed: this.#launches,
    });
    this.#variants.sort((a, b) => b.stated - a.stated);
  }
}
