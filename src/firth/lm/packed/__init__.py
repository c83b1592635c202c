"""KenLM's binary layouts, which firth's compact models use too. docs/kenlm.md describes them."""
