/** A trace as a page: the sources on the left, the generated lines on the right. */
import { basename } from "node:path";
import { present } from "../../support/errors.js";
import { groupBy } from "../../support/maps.js";
import { type Link, type Listing, type Page, type Span, spansOf } from "../page/page.js";
import type { SourceFile } from "./source/tokens.js";
import type { Evidence, Place, Step, Trace } from "./trace.js";
import { abbreviate, describeOrigin, describeSteps, EFFECTS } from "./wording.js";

const GENERATED = 0;

const badgeOf = (evidence: Evidence = "inferred") =>
  ({ text: evidence, tone: evidence === "confirmed" ? "good" : "warning" }) as const;

/** The trace may cover only some of `lines`. */
export function buildPage(trace: Trace, lines: string[], sources: SourceFile[], outputName: string): Page {
  const mainFile = present(
    sources.find(({ includedAt }) => !includedAt),
    "the main file",
  );
  const tones: Listing["tones"] = lines.map(() => "muted");
  const listings: Listing[] = [{ title: outputName, language: "cpp", lines, tones }];

  // Only the files that some line leads to are put on the page.
  const listingIds = new Map<string, number>();
  const spanOf = ({ file, line, lastLine }: Place): Span => {
    if (!listingIds.has(file)) {
      const { text } = present(sources.find(({ path }) => path === file));
      listingIds.set(
        file,
        listings.push({ title: basename(file), language: "tablegen", lines: text.split(/\r?\n/) }) - 1,
      );
    }
    return [present(listingIds.get(file)), line, lastLine];
  };
  spanOf({ file: mainFile.path, line: 1, lastLine: 1 });
  const placesOf = (steps: Step[]) => steps.map((step) => ({ span: spanOf(step), text: step.description }));

  const links: Link[] = [];
  for (const group of groupBy(trace.lines, (line) => `${line.record} ${describeOrigin(line, trace)}`).values()) {
    const first = present(group[0]);
    const record = trace.records[first.record ?? -1];
    const places = placesOf(record?.madeBy ?? []);
    const badge = first.evidence && badgeOf(first.evidence);
    const card = { title: record?.name ?? "No record", badge, text: describeOrigin(first, trace), places };
    const own = spansOf(
      GENERATED,
      group.map(({ line }) => line),
    );
    links.push({ spans: [...own, ...places.map(({ span }) => span)], isWeak: true, card });
    if (record) for (const { line } of group) tones[line - 1] = null;
  }

  const uses = trace.lines.flatMap(({ line, causes = [] }) => causes.map((cause) => ({ line, cause })));
  const usesByCause = groupBy(uses, ({ cause }) => present(trace.causes[cause]));
  for (const effect of Object.keys(EFFECTS)) {
    for (const [cause, own] of usesByCause) {
      if (cause.effect !== effect) continue;
      const title = `${trace.records[cause.record]?.name}.${cause.field}`;
      const places = placesOf(describeSteps(cause));
      const text = EFFECTS[cause.effect];
      const card = { title, badge: badgeOf(cause.evidence), code: abbreviate(cause.value), text, places };
      links.push({
        spans: [
          ...spansOf(
            GENERATED,
            own.map(({ line }) => line),
          ),
          ...cause.steps.map(spanOf),
        ],
        card,
      });
    }
  }

  const [mainListing = 0, ...others] = listingIds.values();
  others.sort((a, b) => present(listings[a]).title.localeCompare(present(listings[b]).title));
  return {
    title: basename(mainFile.path),
    subtitle: trace.command,
    hint: "Select a generated line to see where it comes from, or a source line to see what it makes. Dim lines come from no record.",
    listings,
    columns: [[mainListing, ...others], [GENERATED]],
    links,
  };
}
