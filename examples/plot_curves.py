"""Plot the curves that train_ppo.py wrote. A dotted line is a random policy's return."""

import argparse
from pathlib import Path

import numpy as np
from matplotlib import pyplot

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("curves", nargs="+", type=Path)
    parser.add_argument("-o", "--output", required=True)
    options = parser.parse_args()
    size = 3 * len(options.curves), 2.6
    figure, plots = pyplot.subplots(
        1, len(options.curves), figsize=size, layout="constrained", squeeze=False
    )
    for path, axes in zip(options.curves, plots[0], strict=True):
        table = np.genfromtxt(path, delimiter=",", names=True)
        for side in table.dtype.names[2:]:
            (line,) = axes.plot(table["seconds"] / 60, table[side], marker=".", label=side)
            axes.axhline(table[side][0], color=line.get_color(), linestyle=":")
        axes.set(title=path.stem.title(), xlabel="minutes of training")
        axes.legend(frameon=False)
    plots[0, 0].set(ylabel="return on unseen seeds")
    figure.savefig(options.output, dpi=90)
