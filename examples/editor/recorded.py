"""Stands in for a model: it streams a recorded reply to each of a few requests."""

import asyncio
import re
from collections.abc import AsyncIterator, Mapping, Sequence

EDITS = {
    "Fix the typos": [
        ("recieve", "receive"),
        ("up the rode", "up the road"),
        ("definately", "definitely"),
    ],
    "Make it friendlier": [
        ("Please be advised that orders must be placed no later than", "Just order"),
        ("In the event that", "If"),
        (
            "Dogs are not permitted to enter the premises.",
            "Dogs can wait by the door, where there is water.",
        ),
    ],
    "List the cakes": [
        (
            "<p>We make lemon drizzle, carrot cake and chocolate torte.</p>",
            "<p>We make:</p>\n"
            "<ul><li>Lemon drizzle</li><li>Carrot cake</li><li>Chocolate torte</li></ul>",
        )
    ],
}


async def model(messages: Sequence[Mapping[str, object]]) -> AsyncIterator[str]:
    for line in reply_to(str(messages[-1]["content"])).splitlines(keepends=True):
        await asyncio.sleep(0.15)
        yield line


def reply_to(prompt: str) -> str:
    """Give the recorded edits whose words are still in the document, or in the selection."""
    request = prompt.rpartition("Request: ")[-1].strip()
    if request not in EDITS:
        return "ANSWER: No recorded reply fits that. Choose an offered request, or give a model."
    # The first pair of brackets is in the sentence that explains them.
    selections = re.findall("⟦(.*?)⟧", prompt, re.DOTALL)[1:]
    text = selections[-1] if selections else prompt.partition("\n```\n\n")[0]
    blocks = [
        f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE\n"
        for old, new in EDITS[request]
        if old in text or (selections and re.sub("<.*?>", "", old) in text)
    ]
    return "".join(blocks) or "ANSWER: The recorded reply has nothing to change in these words."
