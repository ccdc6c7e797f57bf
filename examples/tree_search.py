"""Play Trail by beam search: try every action in copies of the best worlds, and keep the best.

python examples/tree_search.py 7 --record run.replay && centitick replay run.replay
"""

import argparse

import numpy as np

import ecs

BEAM, MOST_STEPS = 48, 400


def search(seed, record=None, **settings):
    """Return the number of steps in which the seed's level was won, or None."""
    actions = ecs.Batch("ridge", 1).task.actions
    batch = ecs.Batch("ridge", BEAM * actions, seeds=[seed], settings=settings, keep_episodes=True)
    worlds, returns = np.arange(len(batch)), np.zeros(len(batch))
    for steps in range(1, MOST_STEPS + 1):
        step = batch.step(worlds % actions)
        returns += step.rewards
        for world in np.flatnonzero(batch.outcomes == ecs.Outcome.WON):
            if record:
                batch.write_replay(record, world)
            return steps
        # Of worlds that look alike only the best is kept, or the beam would fill with one idea.
        ranked = [each for each in np.argsort(-returns, kind="stable") if not step.terminated[each]]
        distinct = {
            (step.observations[each].tobytes(), returns[each].round(3)): each for each in ranked
        }
        if not distinct:
            return None
        sources = np.resize([*distinct.values()], BEAM).repeat(actions)
        batch.copy(sources, worlds)
        returns = returns[sources]
    return None


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("seed", type=int, nargs="?", default=0)
    parser.add_argument("--record", metavar="FILE", help="write the winning run as a replay")
    options = parser.parse_args()
    won_in = search(options.seed, options.record)
    print(f"Won in {won_in} steps." if won_in else "No win was found.")
