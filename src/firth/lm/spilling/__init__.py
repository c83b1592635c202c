"""Training within a budget of memory, or on many machines. docs/large-corpora.md has the steps."""
