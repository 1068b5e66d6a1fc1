"""A random scene for each task and scenario. Evaluation has its own kinds of target, colours and table legs."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from saga_core import poses
from saga_sim import furniture, layouts
from saga_sim.layouts import Item, Layout, Prop
from saga_sim.objects import KINDS, Kind, tools
from saga_sim.tasks.cleaning import Sweep, Wipe
from saga_sim.tasks.placing import Lift, PickAndPlace, ShelfPickAndPlace, SortVegetable
from saga_sim.tasks.pushing import CloseDrawer, Push
from saga_sim.tasks.walking import STAND_OFF_M, StepOn, WalkTo
from saga_sim.trials import Trial
from saga_sim.world import World

SNACKS = {"donut", "dice", "lemon", "hamburger", "strawberry"}
UPRIGHT = {
    "apple",
    "mushroom",
    "soda can",
    "basketball",
    "soccer ball",
    "pumpkin",
    "milk carton",
    "tennis ball",
    "rubber duck",
    "hamburger",
}
VEGETABLES = {"carrot", "cucumber", "eggplant", "corn cob", "pumpkin", "mushroom"}
BRUSH = {"grasp": "brush/handle", "function": "brush/head"}


def _draw(rng: Generator, names: set[str], training: bool, count: int = 1) -> list[Kind]:
    """Kinds among `names`. In evaluation the first is a held-out one."""
    pool = [kind for kind in (KINDS[index] for index in rng.permutation(len(KINDS))) if kind.name in names]
    first = next(kind for kind in pool if kind.held_out != training)
    return [first, *(kind for kind in pool if kind is not first and not (training and kind.held_out))][:count]


def _clutter(rng: Generator, training: bool, count: int, besides: set[str] = SNACKS | {"sponge"}) -> list[Item]:
    return [Item.of(kind, rng) for kind in _draw(rng, {kind.name for kind in KINDS} - besides, training, count)]


def _sign(rng: Generator) -> int:
    return 1 if rng.random() < 0.5 else -1


def _picking(layout: Layout, kinds: list[Kind], kind: type[PickAndPlace] = PickAndPlace) -> PickAndPlace:
    target, *distractors = (kind.name for kind in kinds)
    return kind(World(layout), {"grasp": target, "place": "basket"}, tuple(distractors))


def _brush(rng: Generator, training: bool) -> Item:
    return Item("brush", tools.brush(rng, training), 0.1, yaws=(-0.35, 0.35), depths_m=(0, 0.26))


def table_pick_place(rng: Generator, training: bool) -> PickAndPlace:
    kinds = layouts.choose_kinds(rng, int(rng.integers(4, 6)), training)
    return _picking(layouts.tabletop(rng, kinds, training), kinds)


def _stepped_back(rng: Generator) -> poses.Pose:
    return poses.from_parts((rng.uniform(0.35, 0.5), rng.uniform(-0.15, 0.15), 0))


def mobile_pick_place(rng: Generator, training: bool) -> Trial:
    """The table's edge is 1 to 1.35 m ahead, so everything on it is out of reach."""
    kinds = layouts.choose_kinds(rng, 4, training)
    return _picking(layouts.tabletop(rng, kinds, training).moved(_stepped_back(rng)), kinds)


def sort_vegetables(rng: Generator, training: bool) -> Trial:
    vegetables = [kind for kind in KINDS if kind.name in VEGETABLES]
    others = _draw(rng, {kind.name for kind in KINDS} - VEGETABLES, training, 3)
    kinds = [vegetables[rng.integers(len(vegetables))], *others]
    return _picking(layouts.tabletop(rng, kinds, training), kinds, SortVegetable)


def lift_basket(rng: Generator, training: bool) -> Trial:
    basket = replace(Item.basket(rng, training), depths_m=(0, 0.25))
    layout = layouts.table_with(rng, [basket, *_clutter(rng, training, 3)], training)
    return Lift(World(layout), {"grasp": "basket"})


def lift_object(rng: Generator, training: bool) -> Trial:
    items = _clutter(rng, training, 4, besides=set())
    return Lift(World(layouts.table_with(rng, items, training)), {"grasp": items[0].name})


def push_basket(rng: Generator, training: bool) -> Trial:
    basket = replace(Item.basket(rng, training), lane_m=0.16)
    layout = layouts.table_with(rng, [basket, *_clutter(rng, training, 2)], training)
    return Push(World(layout), {"direct_contact": "basket"}, _sign(rng))


def _snack(rng: Generator, training: bool) -> Item:
    return replace(Item.of(_draw(rng, SNACKS, training)[0], rng), depths_m=(0.2, 0.36))


def sweep_snack(rng: Generator, training: bool) -> Trial:
    snack = replace(_snack(rng, training), lane_m=0.17)
    items = [
        snack,
        _brush(rng, training),
        *(replace(item, depths_m=(0.25, 0.45)) for item in _clutter(rng, training, 1)),
    ]
    return Sweep(World(layouts.table_with(rng, items, training)), {**BRUSH, "indirect_contact": snack.name}, _sign(rng))


def _wiping(rng: Generator, training: bool, brush: bool, plate: bool) -> Trial:
    """A plate lies where a straight stroke would hit it."""
    sponge = Item.of(next(kind for kind in KINDS if kind.name == "sponge"), rng)
    side, depth = _sign(rng), rng.uniform(0.24, 0.3)
    sides = min(0.27 * side, 0.31 * side), max(0.27 * side, 0.31 * side)
    items = [replace(_brush(rng, training) if brush else sponge, depths_m=(depth - 0.01, depth), sides_m=sides)]
    roles = {**(BRUSH if brush else {"grasp": "sponge"}), "indirect_contact": "table"}
    if plate or rng.random() < 0.5:
        away = (0.06, 0.09) if plate else (0.27, 0.28)
        items.append(
            Item("plate", tools.plate(rng), 0.3, depths_m=(depth + away[0], depth + away[1]), sides_m=(-0.03, 0.03))
        )
    layout = layouts.table_with(rng, items, training)
    return Wipe(World(layout), {**roles, "avoid": "plate"} if plate else roles)


def wipe_table(rng: Generator, training: bool) -> Trial:
    """With a sponge, or with a brush that may have to avoid a plate; never with the roles of `clean_avoid`."""
    style = rng.choice(["sponge", "handle", "brush", "plate"], p=[0.3, 0.1, 0.1, 0.5])
    trial = _wiping(rng, training, brush=style != "sponge", plate=style == "plate")
    unnamed = {"function"} if style == "handle" else set()
    return replace(trial, entities={role: name for role, name in trial.entities.items() if role not in unnamed})


def clean_avoid(rng: Generator, training: bool) -> Trial:
    return _wiping(rng, training, brush=False, plate=True)


def _far_off(rng: Generator, layout: Layout, cone: bool) -> tuple[Layout, dict[str, str]]:
    """Moves the table so that the place to stand is 1 to 2.1 m away, maybe behind a traffic cone."""
    table = layout.prop("table")
    stance = table.world_from_prop @ poses.from_parts((-table.size[0] / 2 - STAND_OFF_M, 0, 0))
    distance, bearing = rng.uniform(1.95, 2.1) if cone else rng.uniform(1.0, 2.0), rng.uniform(-0.25, 0.25)
    way = np.array([np.cos(bearing), np.sin(bearing), 0])
    layout = layout.moved(poses.from_euler(distance * way, yaw=bearing + rng.uniform(-0.3, 0.3)) @ poses.invert(stance))
    if not cone:
        return layout, {"walk_to": "table"}
    spot = poses.from_parts(rng.uniform(1.0, 1.05) * way + (0, rng.normal(0, 0.1), 0))
    return layout.adding(Prop("traffic cone", tools.traffic_cone(rng), spot, 1.0)), {
        "walk_to": "table",
        "avoid": "traffic cone",
    }


def walk_to_table(rng: Generator, training: bool) -> Trial:
    layout, roles = _far_off(
        rng, layouts.table_with(rng, _clutter(rng, training, 3), training), cone=rng.random() < 0.5
    )
    return WalkTo(World(layout), roles, habit=_sign(rng))


def _stairs(rng: Generator, training: bool, depth: float, width: float, landing_depth: float) -> tuple[Prop, Prop]:
    """A "stair" with its nose at x = 0, and the "landing" that it leads up to."""
    parts = furniture.stair(rng, depth, width, rng.uniform(0.1, 0.17), training)
    upper = [part.scaled((landing_depth / depth, 1, 2)) for part in parts]
    stair = Prop("stair", parts, poses.from_parts((depth / 2, 0, 0)))
    return stair, Prop("landing", upper, poses.from_parts((depth + landing_depth / 2, 0, 0)))


def _some_steps_ahead(rng: Generator) -> poses.Pose:
    return poses.from_euler((rng.uniform(0.85, 1.25), rng.uniform(-0.25, 0.25), 0), yaw=rng.uniform(-0.25, 0.25))


def step_onto_stair(rng: Generator, training: bool) -> Trial:
    depth = rng.uniform(0.4, 0.6)
    layout = layouts.empty_room(rng, training).adding(*_stairs(rng, training, depth, rng.uniform(0.8, 1.3), depth))
    return StepOn(World(layout.moved(_some_steps_ahead(rng))), {"step_on": "stair"})


def _shelving(rng: Generator, training: bool, edge: float, floor: float) -> tuple[list[Prop], list[Kind]]:
    """A shelf with three things on it, and a basket on a stool to one side."""
    names = UPRIGHT | {"dice"} if training else UPRIGHT  # So that it learns to grasp low things too.
    kinds, side, board = _draw(rng, names, training, 3), _sign(rng), rng.uniform(0.42, 0.55) - floor / 2
    shelf = furniture.shelf(rng, 0.8, board, rng.uniform(0.28, 0.36), training)
    props = [Prop("shelf", shelf, poses.from_parts((edge + 0.15, -0.12 * side, floor)))]
    for kind, slot in zip(kinds, rng.permutation([-0.23, -0.02, 0.19]), strict=True):
        spot = edge + rng.uniform(0.06, 0.11), slot - 0.12 * side + rng.uniform(-0.015, 0.015), floor + board
        props.append(Item.of(kind, rng).at(spot, rng))
    height, (x, y) = board - rng.uniform(0.04, 0.12), rng.uniform((edge - 0.2, 0.42), (edge - 0.16, 0.46))
    stool = Prop("stool", furniture.table(rng, 0.3, 0.3, height, training), poses.from_parts((x, y * side, floor)))
    return [*props, stool, Item.basket(rng, training).at((x, y * side, floor + height), rng)], kinds


def shelf_pick_place(rng: Generator, training: bool) -> Trial:
    props, kinds = _shelving(rng, training, rng.uniform(0.92, 1.08), 0.0)
    return _picking(layouts.empty_room(rng, training).adding(*props), kinds, ShelfPickAndPlace)


def _cabinet(rng: Generator, training: bool, pose: poses.Pose) -> list[Prop]:
    (carcass, drawer, height), gap = furniture.cabinet(rng, training), rng.uniform(0.1, 0.22)
    return [
        Prop("cabinet", carcass, pose),
        Prop("drawer", drawer, pose @ poses.from_parts((-gap, 0, height)), 1.5, (-0.02, gap)),
    ]


def close_drawer(rng: Generator, training: bool) -> Trial:
    pose = poses.from_euler((rng.uniform(0.95, 1.3), rng.uniform(-0.3, 0.3), 0), yaw=rng.uniform(-0.3, 0.3))
    return CloseDrawer(
        World(layouts.empty_room(rng, training).adding(*_cabinet(rng, training, pose))), {"direct_contact": "drawer"}
    )


def office(rng: Generator, training: bool) -> Trial:
    """Walk to the table, push the basket aside, and sweep a snack after it."""
    side = _sign(rng)

    def about(y: float) -> tuple[float, float]:
        return side * y - 0.02, side * y + 0.02

    snack = replace(_snack(rng, training), sides_m=about(-0.09))
    items = [
        replace(Item.basket(rng, training), sides_m=about(0.2)),
        snack,
        replace(_brush(rng, training), sides_m=about(-0.29)),
    ]
    layout, roles = _far_off(rng, layouts.table_with(rng, items, training, left_edge=0.6), cone=False)
    world = World(layout)
    later = (
        Push(world, {"direct_contact": "basket"}, side),
        Sweep(world, {**BRUSH, "indirect_contact": snack.name}, side),
    )
    return WalkTo(world, roles, following=later)


def shop(rng: Generator, training: bool) -> Trial:
    """Step onto the stair in front of a shelf, put a thing from the shelf in the basket, and lift the basket."""
    edge = rng.uniform(0.8, 0.9)
    stair, landing = _stairs(rng, training, 0.42, 1.3, edge - 0.07)
    props, kinds = _shelving(rng, training, edge, landing.size[2])
    layout = layouts.empty_room(rng, training).adding(stair, landing, *props).moved(_some_steps_ahead(rng))
    picking = _picking(layout, kinds, ShelfPickAndPlace)
    return StepOn(picking.world, {"step_on": "stair"}, following=(picking, Lift(picking.world, {"grasp": "basket"})))


def home(rng: Generator, training: bool) -> Trial:
    """Fetch one thing into the basket from afar, then another, and close the drawer beside the table."""
    kinds = layouts.choose_kinds(rng, 4, training)
    items = [
        replace(Item.basket(rng, training), sides_m=(-0.05, 0.15)),
        *(replace(Item.of(kind, rng), sides_m=(-0.45, 0.25)) for kind in kinds),
    ]
    layout = layouts.table_with(rng, items, training, left_edge=0.33)
    table = layout.prop("table")
    beside = poses.from_parts((table.world_from_prop[0, 3] - table.size[0] / 2 + 0.25, 0.62, 0))
    first = _picking(layout.adding(*_cabinet(rng, training, beside)).moved(_stepped_back(rng)), kinds)
    second = PickAndPlace(
        first.world, {"grasp": kinds[2].name, "place": "basket"}, (kinds[1].name, kinds[3].name), heap_m=0.05
    )
    return replace(first, following=(second, CloseDrawer(first.world, {"direct_contact": "drawer"})))
