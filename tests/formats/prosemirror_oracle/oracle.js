// Reads {documents, expressions, sequences} on standard input, and prints what the editor says.
import { readFileSync } from "node:fs";
import { getSchema } from "@tiptap/core";
import StarterKit from "@tiptap/starter-kit";
import { Schema } from "prosemirror-model";

const { documents, expressions, sequences } = JSON.parse(readFileSync(0, "utf8"));
const schema = getSchema([StarterKit]);

// docs/reference/editors.md gives users these same lines.
const specs = (types) => Object.fromEntries(Object.values(types).map(({ name, spec }) => {
  const { content, group, inline, marks, excludes, attrs = {} } = spec;
  const attributes = Object.fromEntries(Object.entries(attrs).map(([key, attr]) =>
    [key, attr.default === undefined ? { required: true } : { default: attr.default }]));
  return [name, name === "text" ? { group } : { content, group, inline, marks, excludes, attributes }];
}));
const grammarOf = (schema) => ({ roots: [schema.topNodeType.name], nodes: specs(schema.nodes), marks: specs(schema.marks) });

function verdict(json) {
  try {
    const node = schema.nodeFromJSON(json);
    node.check();
    return { valid: node.type === schema.topNodeType, stored: node.toJSON() };
  } catch (error) {
    if (!(error instanceof RangeError)) throw error;
    return { valid: false, error: error.message };
  }
}

function matches(content) {
  const nodes = { doc: { content }, a: { group: "g" }, b: { group: "g" }, c: {}, text: {} };
  const small = new Schema({ nodes });
  return sequences.map((letters) => {
    const node = small.nodes.doc.create(null, [...letters].map((name) => small.node(name)));
    return node.type.validContent(node.content);
  });
}

console.log(JSON.stringify({ grammar: grammarOf(schema), verdicts: documents.map(verdict), matches: expressions.map(matches) }));
