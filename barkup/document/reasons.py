"""Every reason that barkup gives. The type checker holds the code to it, and a test the docs."""

from typing import Literal

Reason = Literal[
    # The patch or an operation fails.
    "not-an-array", "malformed-op", "unknown-op", "json-patch", "missing-field", "malformed-field",
    "unknown-field", "missing-placement", "several-placements", "unknown-id", "ambiguous-id",
    "root-target", "root-anchor", "move-into-self", "bad-range", "bad-pointer", "bad-markup",
    "not-wrapped", "tags-in-text", "absent-attribute", "absent-name", "malformed-node", "bad-value",
    "not-a-value", "missing-key", "no-names", "no-text", "empty-find", "no-match",
    "several-matches", "unclear-indentation", "crosses-markup", "too-many-operations", "too-large",
    "too-many-nodes", "too-deep", "syntax-error", "duplicate-key", "suspect-escape", "no-patch",
    "several-patches", "cut-off", "reply-too-large", "interrupted", "need-info", "several-values",
    "unseen-text", "no-change", "beyond-quote", "bad-block", "foreign-syntax", "broken-link",
    "uncertain-link", "not-trackable", "protected-file", "bad-archive", "editor-rule",
    # The tree breaks a rule.
    "invalid-root", "unknown-type", "not-an-element", "invalid-child", "wrong-order",
    "too-many-children", "too-few-children", "unknown-attribute", "reserved-attribute",
    "missing-attribute", "wrong-type", "schema-violation", "not-checked", "read-only",
    "dangling-ref", "wrong-ref-type", "bad-alias", "too-many-aliases", "duplicate-id",
    "unexpected-text", "empty-text", "unknown-mark", "mark-not-allowed", "conflicting-marks",
    # The file could not hold the result.
    "not-markup", "lossy-conversion", "reads-back-otherwise", "bad-name", "bad-character",
    "unbound-prefix", "bad-namespace", "not-markdown", "bad-entity",
    # A guard refuses.
    "outside-scope", "locked-node", "too-many-removals", "validator", "elision", "lost-content",
    "adds-script", "unsafe-content", "node-changed", "node-moved", "node-removed",
    # The input cannot be read or shown.
    "bad-encoding", "unknown-format", "ambiguous-format", "wrong-format", "bad-request",
    "several-roots", "missing-type", "reserved-name", "too-many-issues",
    # Warnings.
    "html-entity", "same-anchor", "dropped-keys", "dropped-markup", "shared-value", "ragged-table",
    "no-address", "became-string", "became-comment", "stale-comment", "blank-line",
]  # fmt: skip
