"""A DTD, XSD or RELAX NG schema as a grammar. libxml2 gives the verdict, and we explain it."""
