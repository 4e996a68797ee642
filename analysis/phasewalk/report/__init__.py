"""The analysis of a piece or a corpus, and the forms in which it is shown."""
