"""The editors that barkup knows, except ProseMirror, which has a package with its grammars."""
