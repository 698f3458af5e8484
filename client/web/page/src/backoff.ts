const FIRST_DELAY_MS = 100;
const MAX_DELAY_MS = 2000;

/** The pauses between attempts to reconnect. */
export class Backoff {
  private delay = FIRST_DELAY_MS;

  async pause(): Promise<void> {
    await new Promise((resolve) => setTimeout(resolve, this.delay));
    this.delay = Math.min(2 * this.delay, MAX_DELAY_MS);
  }

  reset(): void {
    this.delay = FIRST_DELAY_MS;
  }
}
