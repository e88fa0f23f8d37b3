"""A DTD, XSD or RELAX NG schema as a grammar. libxml2 gives the verdict, and barkup explains it.

`grammar` is the entry point. `sources` reads a schema's files, and `instance` turns a document into
an lxml tree. `dtd`, `xsd` and `relaxng` each validate that tree and trace an error to an element,
and `reporter` puts it into words.
"""
