"""The kinds of thing that lie on tables. A third of them never appear in training."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from saga_sim.objects import food, goods
from saga_sim.shapes import Part, extent


@dataclass(frozen=True)
class Kind:
    """`color` is the word for what it looks like, so that scenes can hold look-alikes."""

    name: str
    color: str
    build: Callable[[Generator], list[Part]]
    held_out: bool = False

    def instance(self, rng: Generator) -> list[Part]:
        """One of a random size, resting on z = 0, centred on the z axis and longest along x."""
        scale = rng.uniform(0.9, 1.1) * rng.uniform(0.96, 1.04, 3)
        parts = [part.scaled(scale) for part in self.build(rng)]
        low, high = extent(parts)
        return [part.at(-np.r_[(low[:2] + high[:2]) / 2, low[2]]) for part in parts]


KINDS = (
    Kind("apple", "red", food.apple),
    Kind("mushroom", "red", food.mushroom),
    Kind("strawberry", "red", food.strawberry, held_out=True),
    Kind("soda can", "red", goods.soda_can),
    Kind("toy car", "red", goods.toy_car, held_out=True),
    Kind("banana", "yellow", food.banana),
    Kind("lemon", "yellow", food.lemon),
    Kind("corn cob", "yellow", food.corn_cob, held_out=True),
    Kind("rubber duck", "yellow", goods.rubber_duck, held_out=True),
    Kind("sponge", "yellow", goods.sponge),
    Kind("carrot", "orange", food.carrot),
    Kind("pumpkin", "orange", food.pumpkin),
    Kind("basketball", "orange", goods.basketball),
    Kind("hamburger", "orange", food.hamburger, held_out=True),
    Kind("pear", "green", food.pear),
    Kind("cucumber", "green", food.cucumber),
    Kind("tennis ball", "green", goods.tennis_ball, held_out=True),
    Kind("dice", "white", goods.dice),
    Kind("soccer ball", "white", goods.soccer_ball),
    Kind("milk carton", "white", goods.milk_carton, held_out=True),
    Kind("mug", "white", goods.mug),
    Kind("eggplant", "purple", food.eggplant),
    Kind("donut", "purple", food.donut),
    Kind("rubik's cube", "red", goods.rubiks_cube, held_out=True),
)
