"""The musical methods, and the pipeline that turns their drafts into takes. Reads no disk."""
