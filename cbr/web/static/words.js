// The page's own words for what results files name in fixed terms.

const NAMES = {
  not_street: "no street address",
  unknown_number: "no such number",
  unknown_unit: "no such unit",
  unknown_street: "no such street",
  not_address: "no address",
  po_box: "PO box",
  unknown_zip: "unknown ZIP",
  far_from_point: "far from its own coordinates",
  decided_none: "decided as none",
  predirectional: "direction",
  postdirectional: "direction",
  directional: "direction",
  zip: "ZIP",
};
const PLACES = {
  point: "at its listed point",
  interpolated: "between its neighbours",
  range: "along its street",
  corner: "at a corner",
  block: "in the middle of a block",
  nowhere: "not located",
};
const PART_OF_CHANGE = /\b(street_type|predirectional|postdirectional|zip):/g;

export const spaced = (name) => name.replaceAll("_", " ");
export const nameOf = (term) => (Object.hasOwn(NAMES, term) ? NAMES[term] : spaced(term));
export const placeOf = (located) => PLACES[located] ?? located;
export const number = (value) => value.toLocaleString("en");
export const count = (value, noun) => `${number(value)} ${noun}${value === 1 ? "" : "s"}`;
// Rounded down, so that 100% is never claimed for less.
export const chance = (share) => `${Math.floor(share * 1000) / 10}%`;

// Turns `street_type: ST -> AVE` into `street type: ST → AVE`.
export function inWords(text) {
  const withNames = text.replace(PART_OF_CHANGE, (_, part) => `${nameOf(part)}:`);
  return withNames.replaceAll(" -> ", " → ").replace(/rule of action \d+/g, "a rule that you kept");
}
