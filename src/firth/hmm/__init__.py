"""Markov chains, hidden Markov models and taggers."""
