// Loads each document on standard input into the editor that is named, and prints what it saves.
import { readFileSync } from "node:fs";

const loaders = {
  async lexical() {
    const { createHeadlessEditor } = await import("@lexical/headless");
    const parts = await Promise.all(["rich-text", "list", "link", "table"].map((name) => import(`@lexical/${name}`)));
    const nodes = parts.flatMap(Object.entries).filter(([name]) => /^[A-Z]\w+Node$/.test(name)).map(([, node]) => node);
    const editor = createHeadlessEditor({ nodes, onError(error) { throw error; } });
    return (state) => {
      const parsed = editor.parseEditorState(state);
      if (parsed.isEmpty()) throw new Error("setEditorState refuses an empty root");
      return parsed.toJSON();
    };
  },
  async slate() {
    const { createEditor, Editor } = await import("slate");
    return (children) => {
      const editor = Object.assign(createEditor(), { children, isInline: ({ type }) => type === "link" });
      Editor.normalize(editor, { force: true });
      return editor.children;
    };
  },
  async blocknote() {
    const { BlockNoteEditor } = await import("@blocknote/core");
    return (initialContent) => BlockNoteEditor.create({ initialContent }).document;
  },
};

const load = await loaders[process.argv[2]]();
const saved = JSON.parse(readFileSync(0, "utf8")).map((document) => {
  try {
    return load(document);
  } catch (error) {
    return { error: `${error.message} ${error.cause?.message ?? ""}` };
  }
});
console.log(JSON.stringify(saved));
