"""The shipped games. Each uses only the public names of `ecs`, as a user's game would."""
