// Builds SQL from the address, whose values are arbitrary text.

export const quoteLiteral = (text) => `'${String(text).replaceAll("'", "''")}'`;

export const quoteIdentifier = (name) => `"${name.replaceAll('"', '""')}"`;

/** Joins the conditions that are not falsy. */
export const joinConditions = (...conditions) => conditions.filter(Boolean).join(' AND ') || 'true';
