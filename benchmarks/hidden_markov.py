"""Hidden Markov models beside hmmlearn's faster implementation. Needs `pip install hmmlearn`."""

import copy
import logging

import numpy as np
from harness import heading, race, seconds
from hmmlearn.hmm import CategoricalHMM

import firth

SYMBOLS, SHORT, ROUNDS = 50, 20, 3


def compare(states: int, total: int, length: int) -> None:
    random = np.random.default_rng(states)
    start, moves = random.dirichlet(np.ones(states)), random.dirichlet(np.ones(states), states)
    emissions = random.dirichlet(np.ones(SYMBOLS), states)
    ours = firth.HiddenMarkovModel(start, moves, emissions)
    flat = np.array([symbol for symbol, _ in ours.sample(total, seed=1)])
    parts, given = list(flat.reshape(-1, length)), (flat[:, None], [length] * (total // length))
    peers = [
        CategoricalHMM(states, implementation=how, init_params="", n_iter=ROUNDS, tol=-np.inf)
        for how in ("scaling", "log")
    ]
    for peer in peers:
        peer.startprob_, peer.transmat_, peer.emissionprob_ = start, moves, emissions
    peer = min(peers, key=lambda p: seconds(lambda: p.score(flat[:2000, None]), 1))
    jobs = {
        "Likelihood": (
            lambda: ours.log_likelihood_many(parts, threads=1).sum(),
            lambda: peer.score(*given),
        ),
        "Viterbi": (
            lambda: ours.viterbi_many(parts, threads=1).log_probabilities.sum(),
            lambda: peer.decode(*given)[0],
        ),
        "Baum-Welch": (
            lambda: ours.baum_welch(parts, iterations=ROUNDS, threads=1).emissions.values,
            lambda: copy.deepcopy(peer).fit(*given).emissionprob_,
        ),
    }
    shape = f"{len(parts):,} of {length}" if len(parts) > 1 else f"one of {length:,}"
    for job, (our_work, their_work) in jobs.items():
        np.testing.assert_allclose(our_work(), their_work(), rtol=1e-8)
        race(f"{job}, {states} states, {shape}", seconds(our_work), seconds(their_work, 3))


if __name__ == "__main__":
    logging.disable()
    heading("hmmlearn")
    for states, total in (2, 1_000_000), (17, 200_000), (200, 10_000):
        compare(states, min(total, 200_000), SHORT)
        compare(states, total, total)
