"""The shipped games, a folder each. They use only public names, as a user's game would."""
