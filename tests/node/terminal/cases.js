// Makes cases from a seed, and cuts a failing one down.
import assert from "node:assert/strict";
import { isDeepStrictEqual } from "node:util";

export const CASES = Number(process.env.CASES ?? 300);

export class Random {
  #state = Number(process.env.SEED ?? 1);

  /** From `least` to `most`, with both. */
  between(least, most) {
    this.#state = (this.#state * 48271) % 0x7fffffff;
    return least + (this.#state % (most - least + 1));
  }

  pick(choices) {
    return choices[this.between(0, choices.length - 1)];
  }

  /** One of the templates, with ^ as ESC and each # a small number. */
  sequence(templates) {
    return this.pick(templates).replaceAll("^", "\x1b").replaceAll("#", () => this.between(1, 6));
  }

  many(count, make) {
    return Array.from({ length: count }, make);
  }
}

/** `play` takes cases, and gives for each what two terminals made of it: `[actual, expected]`. */
export async function assertAgreement(cases, play) {
  const firstDifference = async (candidates) => {
    const results = candidates.length > 0 ? await play(candidates) : [];
    assert.equal(results.length, candidates.length);
    const index = results.findIndex(([actual, expected]) => !isDeepStrictEqual(actual, expected));
    return index < 0 ? undefined : { ...candidates[index], result: results[index] };
  };
  let failing = await firstDifference(cases);
  while (failing) {
    const { size, steps, result } = failing;
    failing = await firstDifference(steps.map((_, index) => ({ size, steps: steps.filter((__, i) => i !== index) })));
    if (!failing) assert.deepEqual(...result, JSON.stringify({ size, steps, result }));
  }
}
