import barkup


def edit_from_chat(doc, text):
    result = barkup.apply_reply(doc, text)
    return result.document if result.ok else None
