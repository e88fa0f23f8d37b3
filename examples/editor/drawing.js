// Draws suggestions over the text as decorations, which are no part of the document.
import { ChangeSet } from "@tiptap/pm/changeset";
import { Plugin } from "@tiptap/pm/state";
import { Step, Transform } from "@tiptap/pm/transform";
import { Decoration, DecorationSet } from "@tiptap/pm/view";

export const suggestionsPlugin = new Plugin({
  state: {
    init: () => DecorationSet.empty,
    apply: (tr, drawn) => tr.getMeta(suggestionsPlugin) ?? drawn.map(tr.mapping, tr.doc),
  },
  props: { decorations: (state) => suggestionsPlugin.getState(state) },
});

export function drawSuggestions(view, suggestions) {
  const { doc, tr } = view.state;
  const decorations = suggestions.flatMap(({ steps }) => decorationsFor(doc, steps));
  view.dispatch(tr.setMeta(suggestionsPlugin, DecorationSet.create(doc, decorations)));
}

// Tries the steps on a copy, and marks the words that would go, come or look different.
function decorationsFor(doc, steps) {
  const trial = new Transform(doc);
  const decorations = [];
  for (const json of steps) {
    // New formatting, or a new type or attribute of a block, changes no words.
    if (["addMark", "removeMark", "replaceAround", "attr"].includes(json.stepType)) {
      const back = trial.mapping.invert();
      const from = back.map(json.from ?? json.pos);
      const to = back.map(json.to ?? json.pos + trial.doc.nodeAt(json.pos).nodeSize);
      decorations.push(Decoration.inline(from, to, { class: "restyled" }));
    }
    trial.step(Step.fromJSON(doc.type.schema, json));
  }
  const { changes } = ChangeSet.create(doc).addSteps(trial.doc, trial.mapping.maps);
  for (const { fromA, toA, fromB, toB } of inWholeWords(changes, doc)) {
    const words = trial.doc.textBetween(fromB, toB, " ¶ ");
    if (fromA < toA) decorations.push(Decoration.inline(fromA, toA, { nodeName: "del" }));
    if (words) decorations.push(Decoration.widget(toA, () => insertion(words), { key: words }));
  }
  return decorations;
}

// Steps are trimmed to the letter, but people read words. A counts in the old text, B in the new.
function inWholeWords(changes, doc) {
  const letterAt = (at) =>
    at >= 0 && at < doc.content.size && /[\p{L}\p{M}\p{N}]/u.test(doc.textBetween(at, at + 1));
  const widened = [];
  for (let { fromA, toA, fromB, toB } of changes) {
    while (letterAt(fromA - 1)) [fromA, fromB] = [fromA - 1, fromB - 1];
    while (letterAt(toA)) [toA, toB] = [toA + 1, toB + 1];
    const last = widened.at(-1);
    if (last && fromA <= last.toA + 1) Object.assign(last, { toA, toB });
    else widened.push({ fromA, toA, fromB, toB });
  }
  return widened;
}

function insertion(textContent) {
  return Object.assign(document.createElement("ins"), { textContent });
}
