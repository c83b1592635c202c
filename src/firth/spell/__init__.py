"""Edit distance and autocorrect."""
