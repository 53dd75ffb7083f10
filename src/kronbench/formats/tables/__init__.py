"""Tables. Each format is a `Sheet`, which gives rows of text and writes a copy with other cells."""
