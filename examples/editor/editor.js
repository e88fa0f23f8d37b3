// The page: a Tiptap editor that shares its steps with the server, and a list of suggestions.
// Words from the model or the document reach the page only as text, never as HTML.
import { Editor, Extension } from "@tiptap/core";
import { Selection } from "@tiptap/extensions";
import { Step } from "@tiptap/pm/transform";
import StarterKit from "@tiptap/starter-kit";
import { collab, getVersion, receiveTransaction, sendableSteps } from "prosemirror-collab";
import { drawSuggestions, suggestionsPlugin } from "./drawing.js";

const $ = (selector) => document.querySelector(selector);
const HINTS = {
  stale: "Someone has changed these words since.",
  accepted: "The text already says this.",
};
let editor;
let queue = Promise.resolve();

const events = new EventSource("/events");
events.onmessage = ({ data }) => {
  const news = JSON.parse(data);
  if (news.document) start(news);
  else receive(news.steps);
  // The server's positions are right only if it has seen all our typing.
  if (sendableSteps(editor.state)) inTurn(sendTyping);
  else drawSuggestions(editor.view, news.suggestions);
  listSuggestions(news.suggestions);
  $("#note").textContent = news.note;
  $("#stop").hidden = !news.busy;
  $("#controls").disabled = news.busy;
};
events.onerror = () => {
  events.close();
  editor?.setEditable(false, false);
  $("#error").textContent = "The server is gone. Copy what you want to keep, and reload the page.";
};

function start({ document: content, version, model, offers }) {
  editor = new Editor({
    element: $("#editor"),
    content,
    injectCSS: false,
    // Tiptap would otherwise show a document that it cannot read as an empty one.
    enableContentCheck: true,
    editorProps: { attributes: { role: "textbox", "aria-label": "Document" } },
    extensions: [
      // A trailing paragraph or an automatic link would be added once by each window.
      StarterKit.configure({ trailingNode: false, link: { autolink: false, openOnClick: false } }),
      Selection,
      Extension.create({ addProseMirrorPlugins: () => [collab({ version }), suggestionsPlugin] }),
    ],
    onUpdate: () => inTurn(sendTyping),
  });
  $("#model").textContent = model ?? "No model: playing recorded replies";
  for (const offer of offers) $("#offers").append(button(offer, () => ask(offer)));
  $("#stop").onclick = () => act({ do: "stop" });
  $("form").onsubmit = (event) => {
    event.preventDefault();
    ask($("#request").value);
    $("#request").value = "";
  };
}

// Other people's typing and accepted suggestions both come as steps, so every cursor stays put.
function receive(entries) {
  const steps = entries.map(({ step }) => Step.fromJSON(editor.schema, step));
  const authors = entries.map(({ author }) => author);
  const options = { mapSelectionBackward: true };
  editor.view.dispatch(receiveTransaction(editor.state, steps, authors, options));
}

async function sendTyping() {
  const unsent = sendableSteps(editor.state);
  if (!unsent) return;
  const { version, steps, clientID: author } = unsent;
  await post({ do: "type", version, author, steps, document: editor.getJSON() });
}

function ask(request) {
  inTurn(async () => {
    // A selection means the same to the server only when both have the same document.
    while (true) {
      await sendTyping();
      if (!sendableSteps(editor.state)) {
        const { from, to } = editor.state.selection;
        if (await post({ do: "ask", version: getVersion(editor.state), request, from, to })) return;
      }
      await new Promise((resolve) => setTimeout(resolve, 20));
    }
  });
}

function act(action) {
  inTurn(() => post(action));
}

// One call goes at a time, so that the server hears of typing before the click that follows it.
function inTurn(task) {
  queue = queue.then(task).catch((error) => ($("#error").textContent = error.message));
}

// Gives false if this window is behind. The steps that it lacks are then on their way.
async function post(action) {
  const response = await fetch("/act", { method: "POST", body: JSON.stringify(action) });
  if (!response.ok && response.status !== 409) throw new Error(await response.text());
  $("#error").textContent = "";
  return response.ok;
}

function listSuggestions(suggestions) {
  // A list that was made again at each keystroke would lose clicks and the keyboard's focus.
  const shown = JSON.stringify(suggestions.map(({ key, status }) => [key, status]));
  if ($("#suggestions").dataset.shown === shown) return;
  $("#suggestions").dataset.shown = shown;
  $("#suggestions").replaceChildren(...suggestions.map(card));
}

function card({ key, status, description = "Arriving…" }) {
  const item = element("li", { className: status });
  item.append(element("p", { textContent: description }));
  if (status in HINTS) item.append(element("small", { textContent: HINTS[status] }));
  if (status === "pending") item.append(button("Accept", () => act({ do: "accept", key })));
  const refusal = status in HINTS ? "Dismiss" : "Reject";
  if (key) item.append(button(refusal, () => act({ do: "reject", key })));
  return item;
}

function button(textContent, onclick) {
  // A click leaves the cursor in the document, so that the user can type on.
  const onmousedown = (event) => event.preventDefault();
  return element("button", { type: "button", textContent, onclick, onmousedown });
}

function element(tag, properties) {
  return Object.assign(document.createElement(tag), properties);
}
