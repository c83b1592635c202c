"""Print every table of docs/performance.md. Run it on an idle machine."""

import argparse
import subprocess
import sys
from pathlib import Path

INPUTS = {
    "train": "the corpus",
    "test": "its test text",
    "kenlm": "the folder of KenLM's programs",
    "novel": "one English book",
    "french": "one French book",
    "novels": "a folder of English books",
    "prose": "a file of edited modern English",
    "wordsim": "the folder of the vectors' test sets",
    "spelling": "the folder of the spelling test sets",
    "treebanks": "the folder of the CoNLL-U files",
}
SCRIPTS = {
    "kenlm_main_job": "{train} {test} --kenlm {kenlm} --prose {novels} --novel {novel}",
    "kenlm_pipelines": "{train} {test} --kenlm {kenlm}",
    "ngram_toolkit": "{train} {test} --kenlm {kenlm} --novel {novel}",
    "word_vectors": "{train} --sets {wordsim} --novel {novel} --peer-seeds 1",
    "spelling": "{spelling} --prose {prose} --books {french}",
    "hidden_markov": "",
    "tagging": "{treebanks}",
    "analysis": "{novels} {train}",
    "workbench": "{novels}",
    "sweep": "{novel} {french} {train}",
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=SCRIPTS, default=list(SCRIPTS))
    for name, meaning in INPUTS.items():
        parser.add_argument(f"--{name}", help=meaning)
    given = {name: value for name, value in vars(parser.parse_args()).items() if value}
    try:
        runs = {name: [w.format(**given) for w in SCRIPTS[name].split()] for name in given["only"]}
    except KeyError as missing:
        parser.error(f"--{missing.args[0]} is needed")
    for name, arguments in runs.items():
        print(f"\n## {name}", flush=True)
        script = Path(__file__).with_name(f"{name}.py")
        subprocess.run([sys.executable, script, *arguments], check=True)
