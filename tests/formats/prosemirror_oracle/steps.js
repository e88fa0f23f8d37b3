// Reads [{before, steps, after}] on standard input, and applies the steps as an editor would.
// For each case it prints an error, or the words that a cursor in front of them would have lost.
import { readFileSync } from "node:fs";
import { getSchema } from "@tiptap/core";
import { Schema } from "@tiptap/pm/model";
import { Step, Transform } from "@tiptap/pm/transform";
import StarterKit from "@tiptap/starter-kit";

const kit = getSchema([StarterKit]).spec;
const signed = { attrs: { author: { default: null }, date: { default: null } } };
let nodes = kit.nodes;
for (const name of ["doc", "blockquote", "bulletList", "orderedList", "listItem"]) {
  nodes = nodes.update(name, { ...nodes.get(name), marks: "insertion deletion" });
}
const schema = new Schema({ nodes, marks: kit.marks.append({ insertion: signed, deletion: signed }) });

function apply({ before, steps, after }) {
  const change = new Transform(schema.nodeFromJSON(before));
  for (const step of steps) change.step(Step.fromJSON(schema, step)).doc.check();
  if (!change.doc.eq(schema.nodeFromJSON(after))) throw new Error(`The steps give ${change.doc}.`);
  const lost = [];
  change.before.descendants((node, start) => {
    for (const { 0: word, index } of node.text?.matchAll(/w\d+x/g) ?? []) {
      const from = change.mapping.map(start + index, 1);
      const to = Math.min(from + word.length, change.doc.content.size);
      if (change.doc.textBetween(from, to) !== word) lost.push(word);
    }
  });
  return { lost };
}

const answers = JSON.parse(readFileSync(0, "utf8")).map((each) => {
  try {
    return apply(each);
  } catch (error) {
    return { error: error.message };
  }
});
console.log(JSON.stringify(answers));
