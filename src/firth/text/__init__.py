"""From files and strings to sentences of integer ids."""
