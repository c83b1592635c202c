"""Open seeded mutations of some files, under a cap on memory: `fuzzing.py COUNT FOLDER FILE...`."""

import faulthandler
import gzip
import random
import resource
import sys
import warnings
from collections import Counter
from contextlib import suppress
from pathlib import Path

import firth
import firth.kenlm

PIECES = [b"\xff" * 8, b"\0" * 8, b"\xff\xff\xff\x7f", b"99999999999", b"\n", b"nan", b"-", b"\t"]


def mutated(data, rng):
    data = bytearray(data)
    for _ in range(rng.choice([1, 1, 2, 8])):
        at = rng.randrange(min(len(data), rng.choice([200, len(data)])) + 1)
        piece = rng.choice([*PIECES, *(rng.randbytes(n) for n in (1, 1, 1, 1, 4, 64))])
        (width,) = rng.choices([len(piece), 0, 40, len(data)], [12, 1, 1, 1])
        data[at : at + width] = piece
    return data


def use(path):
    model = firth.load(path)
    if isinstance(model, firth.Vectors):
        return [model.most_similar(word) for word in list(model)[:2]]
    lines = ["we seek to enrich the life of man .", "i am sam", "zzz the world"]
    model.score_many(lines)
    with suppress(OSError):  # as KenLM reports it
        firth.kenlm.Model(path).score(lines[0])
    model.predict("the")
    model.generate(seed=1, max_tokens=9)
    return model.save(path.with_name("out.arpa"))


if __name__ == "__main__":
    count, folder, *files = sys.argv[1:]
    resource.setrlimit(resource.RLIMIT_DATA, (3 << 30, 3 << 30))
    warnings.simplefilter("ignore", firth.FirthWarning)
    warnings.simplefilter("error", RuntimeWarning)
    outcomes = Counter()
    for file in map(Path, files):
        data = gzip.decompress(file.read_bytes()) if file.suffix == ".gz" else file.read_bytes()
        for seed in range(int(count)):
            print(file.name, seed, file=sys.stderr, flush=True)
            faulthandler.dump_traceback_later(100, exit=True)
            path = Path(folder, f"{seed}-{file.name.removesuffix('.gz')}")
            path.write_bytes(mutated(data, random.Random(seed)))
            try:
                use(path)
                outcomes["results"] += 1
            except firth.FirthError:
                outcomes["errors"] += 1
            path.unlink()
    print(outcomes["results"], outcomes["errors"])
