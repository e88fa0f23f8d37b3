"""What a ProseMirror grammar declares, in place of what would be inferred from the document."""

from barkup.document.document import Document
from barkup.document.nodes import Node
from barkup.formats.editors.editor import Editor
from barkup.formats.editors.schema import InferredSchema
from barkup.formats.prosemirror.grammar import ProseMirrorGrammar


class DeclaredSchema(InferredSchema):
    guesses = False

    def __init__(self, editor: Editor, document: Document) -> None:
        super().__init__(editor, document)
        assert isinstance(document.grammar, ProseMirrorGrammar)
        self._grammar = document.grammar
        self.marks = list(self._grammar.marks)

    def holds_text(self, node: Node) -> bool:
        content = self._grammar.content.get(node.type)
        return "text" in content.types if content else super().holds_text(node)

    def is_mark(self, type_name: str) -> bool:
        return type_name in self.marks

    def marks_overlap(self, type_name: str) -> bool:
        return not self._grammar.excludes(type_name, type_name)
