"""The tick. The order of its phases is the specification; see docs/tick-rules.md."""

from ecs._jit import entry_point, kernel
from ecs._records import Outcome
from ecs._state import State
from ecs.systems.coasting import coast
from ecs.systems.dispatch import run_systems
from ecs.systems.events import begin_events
from ecs.systems.lifecycle import age_transients, commit_changes, has_room
from ecs.systems.movement import move_bodies
from ecs.systems.sensors import sense_writes


@kernel
def tick(state: State) -> None:
    state.tick += 1
    begin_events(state)
    sense_writes(state)
    move_bodies(state)
    run_systems(state)
    age_transients(state)
    commit_changes(state)


@entry_point
def run_until(state: State, last_tick: int) -> None:
    """Tick until that number is reached, the game has ended, or a batch must make room."""
    while state.tick < last_tick and state.outcome == Outcome.RUNNING and has_room(state):
        if not coast(state, last_tick) and state.tick < last_tick:
            state.calm_until, state.mid_tick = 0, 1
            tick(state)
            state.mid_tick = 0
