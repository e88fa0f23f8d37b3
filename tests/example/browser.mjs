// Two people use the example editor in headless Chromium. test_editor.py runs this.
import assert from "node:assert/strict";
import { createRequire } from "node:module";

const require = createRequire(new URL("../../examples/editor/", import.meta.url));
const [executablePath, url, scenario] = process.argv.slice(2);
const browser = await require("playwright-core").chromium.launch({ executablePath });
const faults = [];

async function open() {
  const page = await browser.newPage();
  page.setDefaultTimeout(20_000);
  page.on("pageerror", (error) => faults.push(error.message));
  await page.goto(url);
  await page.waitForSelector(".tiptap");
  return page;
}

const text = (page) => page.locator(".tiptap").evaluate(({ editor }) => editor.getText());
const json = (page) => page.locator(".tiptap").evaluate(({ editor }) => editor.getJSON());
const press = (within, name) => within.getByRole("button", { name, exact: true }).click();
const card = (page, words) => page.locator("#suggestions li", { hasText: words });

function reads(page, words) {
  const has = (words) => document.querySelector(".tiptap").editor.getText().includes(words);
  return page.waitForFunction(has, words);
}

// Selects some words, or with `caret` puts the cursor after them.
function select(page, words, { caret = false } = {}) {
  return page.locator(".tiptap").evaluate(
    ({ editor }, [words, caret]) => {
      editor.view.focus();
      editor.state.doc.descendants((node, position) => {
        if (!node.text?.includes(words)) return;
        const to = position + node.text.indexOf(words) + words.length;
        editor.commands.setTextSelection({ from: caret ? to : to - words.length, to });
      });
    },
    [words, caret],
  );
}

const scenarios = {
  async recorded(ana, ben) {
    assert.match(await ana.textContent("#model"), /recorded replies/);
    const original = await text(ana);

    // Ben types before the typos, in their paragraph, while suggestions arrive and are accepted.
    const typed = " (🌧 or shine, and on every holiday but the first of January)";
    await select(ben, "every morning", { caret: true });
    // A preview is soon gone, so polling could miss it on a busy machine.
    await ana.evaluate(() => {
      const look = () => (window.preview ??= document.querySelector("body:has(.arriving) ins"));
      new MutationObserver(look).observe(document.body, { childList: true, subtree: true });
    });
    await press(ana, "Fix the typos");
    await ben.keyboard.type(typed.slice(0, 12), { delay: 60 });
    await card(ana, "receive").waitFor();
    assert.equal(await ana.evaluate(() => window.preview?.textContent), "receive");
    assert.match(await text(ana), /recieve/);
    await select(ana, "still warm", { caret: true });
    const typing = ben.keyboard.type(typed.slice(12), { delay: 30 });
    await ana.keyboard.type(" and", { delay: 30 });
    await press(card(ana, "receive"), "Accept");
    await ana.keyboard.type(" crisp", { delay: 30 });
    await press(card(ana, "road"), "Reject");
    await typing;
    await reads(ana, typed);
    await reads(ben, "and crisp");
    await card(ana, "road").waitFor({ state: "detached" });
    assert.deepEqual(await ana.locator("del").allTextContents(), ["definately"]);

    // Ben rewrites the word of the last suggestion, which goes stale.
    await select(ben, "definately");
    await ben.keyboard.type("gladly");
    await press(card(ana, "definitely"), "Dismiss");

    // A selection keeps the request from the dogs.
    await reads(ana, "gladly");
    await select(ana, "In the event that your plans change");
    await press(ana, "Make it friendlier");
    await press(card(ben, "In the event"), "Accept");
    await reads(ana, "If your plans");
    assert.equal(await ana.locator("#suggestions li").count(), 0);

    const expected = original
      .replace("every morning", `every morning${typed}`)
      .replace("recieve", "receive")
      .replace("still warm", "still warm and crisp")
      .replace("definately", "gladly")
      .replace("In the event that", "If");
    assert.equal(await text(ana), expected);

    await select(ana, "Dogs", { caret: true });
    await press(ana, "List the cakes");
    await press(ana, "Accept");
    await ben.waitForSelector(".tiptap li");
    await ana.waitForSelector(".tiptap li");
    assert.equal(await ana.locator(".tiptap li").count(), 3);
    assert.deepEqual(await json(ben), await json(ana));
    assert.deepEqual(await json(await open()), await json(ana));
  },

  async markup(ana, ben) {
    const markup = "<img src=x onerror=alert(1)>";
    assert.equal(await ana.textContent("#model"), "ollama:any");
    await ana.fill("#request", "Add a picture");
    await press(ana, "Ask");
    await card(ben, markup).waitFor();
    assert.ok((await ben.textContent("#note")).includes(markup));
    assert.ok((await ben.locator("ins").allTextContents()).join("").includes("<img"));
    assert.equal(await ben.locator("img[src]").count(), 0);
    assert.deepEqual(await ben.locator(".restyled").allTextContents(), ["lemon", "Dogs"]);
    await press(card(ben, markup), "Accept");
    await reads(ana, markup);
    assert.equal(await ana.locator("img[src]").count(), 0);

    await ana.fill("#request", "And another");
    await press(ana, "Ask");
    await ana.getByText("The request failed").waitFor();
  },
};

try {
  await scenarios[scenario](await open(), await open());
  assert.deepEqual(faults, []);
} finally {
  await browser.close();
}
