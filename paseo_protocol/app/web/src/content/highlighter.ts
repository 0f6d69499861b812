// The part of highlighting that is loaded only when there is code to show.
import hljs from "highlight.js/lib/common";
import dockerfile from "highlight.js/lib/languages/dockerfile";

import type { Token } from "./highlight";

hljs.registerLanguage("dockerfile", dockerfile);

const ESCAPES: Record<string, string> = { "&amp;": "&", "&lt;": "<", "&gt;": ">", "&quot;": '"', "&#x27;": "'" };

/** Returns the tokens of each line, or null for a language that highlight.js does not know. */
export function tokenize(text: string, language: string): Token[][] | null {
  if (!hljs.getLanguage(language)) return null;
  // The library writes only spans and escaped text. Reading them back means that no HTML is ever put in the page.
  const html = hljs.highlight(text, { language, ignoreIllegals: true }).value;
  const lines: Token[][] = [[]];
  const styles: string[] = [];
  for (const [part, style] of html.matchAll(/<span class="([^"]*)">|<\/span>|\n|[^<\n]+/g)) {
    if (style !== undefined) styles.push(style);
    else if (part === "</span>") styles.pop();
    else if (part === "\n") lines.push([]);
    else lines.at(-1)!.push({ text: part.replace(/&[#\w]+;/g, (name) => ESCAPES[name]!), style: styles.at(-1) ?? null });
  }
  return lines;
}
