/** Control and format characters, which can hide or reorder the text around them. Tabs and line ends are harmless. */
const INVISIBLE = /(?![\t\n]|\r\n)[\p{Cc}\p{Cf}]/gu;

/** Returns a copy of a JSON value in whose strings each invisible character is spelled out, as `‹U+202E›`. */
export function revealed<Value>(value: Value): Value {
  const spell = (character: string) => `‹U+${character.codePointAt(0)!.toString(16).toUpperCase().padStart(4, "0")}›`;
  const reveal = (_: string, each: unknown) => (typeof each === "string" ? each.replace(INVISIBLE, spell) : each);
  return JSON.parse(JSON.stringify(value, reveal)) as Value;
}
