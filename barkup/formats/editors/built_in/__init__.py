"""The descriptions of the editors that barkup knows. That of ProseMirror is with its grammars."""
