"""`python -m firth` is the `firth` command."""

from firth.cli import main

main()
