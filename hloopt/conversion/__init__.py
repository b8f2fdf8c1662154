"""From one dialect to the next: the engines behind the `convert-*` and `expand-*` passes."""
