"""Levels that running right does not win. Tests and benchmarks share them."""

from tests.ecs.test_enemies import enemy, level_of
from tests.ecs.test_platformer import player, thing


def detour():
    """The way to the goal goes to the far end, all the way back, and then over two pits."""
    rows = [
        "########################################",
        "#                                      #",
        "#                                      #",
        "#                                     G#",
        "#---#########   #######   ##############",
        "#   #########   #######   ##############",
        "#---#########^^^#######^^^##############",
        "#   ####################################",
        "#---                                   #",
        "#                                      #",
        "#            ^         ^               #",
        "####################################---#",
        "#                                      #",
        "#                                   ---#",
        "#              #                       #",
        "########################################",
    ]
    return level_of(rows, player(20, 240))


def ladders():
    """Two ladders, each far too high to jump, at opposite ends."""
    top, middle = (
        ["G                       ", "##-######   ####        "],
        "######################-#",
    )
    rows = [" " * 24, *top, *["  H" + " " * 21] * 9, middle, *[" " * 22 + "H "] * 9, "#" * 24]
    return level_of(rows, player(20, 352))


def ferries():
    """A slow ferry over a pit too wide to jump, and then a slow lift. Both start far away."""
    rows = [" " * 40] * 2 + [" " * 39 + "G"] + [" " * 36 + "####"] * 11
    rows.append("####" + " " * 26 + "###   ####")
    ferry = thing("moving", 440, 224, 32, 8, travel_x=-372, speed=60)
    lift = thing("moving", 536, 48, 32, 8, travel_y=176, speed=50)
    return level_of(rows, player(8, 224), ferry, lift)


def crate():
    """The wall is too high, until a crate has been fetched from behind the start."""
    rows = [" " * 24] * 2 + [" " * 23 + "G"] + [" " * 20 + "####"] * 4 + ["#" * 24]
    return level_of(rows, player(160, 112), thing("crate", 64, 96, 16, 16))


def coins():
    """A maze without a goal, so that every coin is needed."""
    rows = [
        "#####################",
        "#   #o    #     #  o#",
        "# # ##### # ### # ###",
        "# #     # # #o# #   #",
        "# ##### # # # # ### #",
        "# #o  # #   # #     #",
        "# ### # ##### ##### #",
        "#     #            o#",
        "#####################",
    ]
    return level_of(rows, player(18, 30), game="topdown")


def gauntlet():
    """Three hundred cells of pits and steps, with an enemy on every island."""
    island = ["            "] * 5 + ["       ##   ", "#########   "]
    rows = [row * 25 for row in island]
    rows[4] = rows[4][:-4] + "G   "
    enemies = [enemy(192 * index + 60, 96) for index in range(1, 25)]
    return level_of(rows, player(8, 96), *enemies)


def walled_off():
    """The goal and one of three coins lie beyond a wall that no jump clears."""
    rows = ["          #     "] * 3 + ["  o       #     ", "          #     "]
    return level_of([*rows, "      o   # o G ", "#" * 16], player(8, 96))


WINNABLE = (detour, ladders, ferries, crate, coins, gauntlet)
