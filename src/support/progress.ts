/** One line on standard error that says how long work is getting on. It appears only on a terminal. */

/** In milliseconds. Work that ends before the delay shows nothing. */
const DELAY = 500;
const INTERVAL = 100;

export class Progress implements Disposable {
  private due = performance.now() + DELAY;
  private isShown = false;

  show(text: string): void {
    if (!process.stderr.isTTY || performance.now() < this.due) return;
    this.due = performance.now() + INTERVAL;
    this.clear();
    process.stderr.write(text.slice(0, (process.stderr.columns || 80) - 1));
    this.isShown = true;
  }

  clear(): void {
    if (!this.isShown) return;
    process.stderr.cursorTo(0);
    process.stderr.clearLine(1);
    this.isShown = false;
  }

  [Symbol.dispose](): void {
    this.clear();
  }
}
