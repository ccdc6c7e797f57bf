"""Worlds, their state, and what is declared for them. `ecs` exports what is public."""
