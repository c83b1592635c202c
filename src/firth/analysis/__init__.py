"""Reading a corpus: statistics, search, collocation, keyness and scatter plots."""
