"""The Task tab: words or clicks, a preview, and then that very preview is run.

A preview is a goal that the executive has grounded and holds until it is confirmed. Any edit gives it up.
"""

import math
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from viser import ClientHandle, SceneClickEvent

from saga_console import lessons, markup, pictures
from saga_console.controls import FSD_PLAN, FSD_POINTS, NO_TASK, POLICY
from saga_console.draft import Draft
from saga_console.markup import Tone
from saga_console.nodes.desk import Desk
from saga_console.nodes.goals import Goals, Request
from saga_console.nodes.plan_view import PlanView
from saga_console.nodes.robot_view import RobotView
from saga_core.errors import Code, SagaError
from saga_core.subtasks import Subtask
from saga_core.tuned import load_tuned
from saga_executive.clients.tasks import Goal
from saga_executive.offers import offer
from saga_executive.parser import parse
from saga_ros.nodes import messages
from saga_ros.transforms import to_seconds

_FSD = {POLICY: 0, FSD_PLAN: Goal.FSD_PLAN, FSD_POINTS: Goal.FSD_CLICKS}
_STILL_WORTH_SEEING = (Code.BAD_REQUEST, Code.MOTION_DISABLED, Code.ROBOT_FAULT)
_PHASES = {
    "waiting": (Tone.BUSY, "Waiting for the graph"),
    "looking": (Tone.ALERT, "Raising the arm"),
    "grounding": (Tone.BUSY, "Finding things"),
    "confirming": (Tone.BUSY, "Drawing the preview"),
    "acting": (Tone.ALERT, "Running"),
}
_TYPING_SEC = 0.25
"""A page throttles what is typed, so the last of it can arrive after Enter."""
_RAISED_M = 0.4
"""From the body to a hand that is no longer stowed."""
_HOW = "Type an instruction, or click things in the 3D view. A preview moves nothing."
_RAISE = " To see a table top, raise the arm first."


class Tasking:
    def __init__(self, desk: Desk, goals: Goals, robot: RobotView, plans: PlanView) -> None:
        self._desk, self._goals, self._robot, self._plans = desk, goals, robot, plans
        self._say, tab = desk.controls.say, desk.controls.task
        self._tab, self._draft = tab, Draft()
        self._held: Any = None
        plans.on_change, robot.on_rest = self._offer_run, self._rest
        tab.look.visible, tab.method.visible = desk.params.has_robot, desk.params.has_reasoner
        tab.fill(method=FSD_PLAN if desk.params.has_reasoner else POLICY)
        desk.on(tab.look.on_click, self._look)
        desk.on(tab.preview.on_click, self._preview, _TYPING_SEC)
        desk.on(tab.form.on_submit, self._preview, _TYPING_SEC)
        desk.on(tab.drop.on_click, self._drop)
        desk.on(tab.clear.on_click, lambda _: self.begin())
        desk.on(tab.instruction.on_update, lambda _: self._edit(Draft(), tuned=NO_TASK))
        desk.on(tab.method.on_update, lambda _: self.forget())
        desk.on(tab.tuned.on_update, lambda _: self.begin(tuned=tab.tuned.value))
        desk.on(tab.motion.on_update, lambda _: self._edit(self._draft.with_motion(tab.motion.value.strip())))
        desk.server.scene.on_click()(lambda event: desk.post(partial(self._click, event)))
        self.begin()

    def begin(self, tuned: str = NO_TASK) -> None:
        """Afresh, or with a tuned task, which only the policy can act on."""
        self.tick()
        self._tab.fill(instruction="", motion="", method=self._tab.method.value if tuned == NO_TASK else POLICY)
        self._edit(Draft(), tuned)

    def forget(self) -> None:
        """Drop the preview and the clicks, and keep what is written."""
        self._edit(Draft())

    def imitate(self, use: Any) -> None:
        """The tool and action that the iCub saw, on a thing that is still to be clicked."""
        if self._goals.moves:
            return
        same = offer(use.tool, use.action, use.viewpoint, "clicked")
        tool = {role: prompt for role, prompt in same.roles.items() if role != "indirect_contact"}
        self.begin()
        self._tab.fill(method=POLICY, role="indirect_contact")
        self._show(Draft((Subtask(tool, same.motion),)))
        self._say(Tone.QUIET, "Click the thing to move", f"The iCub saw: {use.text}.")

    def tick(self) -> None:
        tab, tasks = self._tab, self._tasks()
        if tab.tuned.options != (NO_TASK, *tasks):
            tab.tuned.options = (NO_TASK, *tasks)
        tab.tuned.visible = bool(tasks)
        tab.drop.label, tab.drop.visible = f"Do without {tab.role.value}", self._can_drop()
        for control in (tab.look, tab.instruction, tab.tuned, tab.method, tab.motion, tab.preview, tab.drop, tab.clear):
            control.disabled = self._goals.moves

    def _tasks(self) -> dict[str, Path]:
        return lessons.tuned_tasks(self._desk.folder)

    def _edit(self, draft: Draft, tuned: str | None = None) -> None:
        if tuned is not None:
            self._tab.fill(tuned=tuned)
        if not self._goals.moves:
            self._goals.give_up("the task was changed")
            self._plans.hide()
            self._draft = draft
            self._tab.roles.content = markup.roles(draft.steps, {})
            stowed = self._desk.params.has_robot and (self._robot.status is None or self._is_stowed())
            self._say(Tone.QUIET, "What should Spot do?", f"{_HOW}{_RAISE * stowed}")

    def _show(self, draft: Draft, matches: Any = ()) -> None:
        found, self._draft = messages.to_matches(matches), draft
        self._tab.roles.content = markup.roles(draft.steps, found)
        self._desk.stage.show_matches(found)
        if missing := [role for role, match in found.items() if not match.found]:
            self._tab.fill(role=missing[0])

    def _written(self) -> Draft:
        """The draft with its corrections, or else what the fields say."""
        tab = self._tab
        if self._draft.steps:
            return self._draft
        if path := self._tasks().get(tab.tuned.value):
            return Draft((load_tuned(path),))
        draft = Draft(tuple(parse(tab.instruction.value)) if tab.instruction.value.strip() else ())
        return draft.with_motion(motion) if (motion := tab.motion.value.strip()) else draft

    def _click(self, event: SceneClickEvent) -> None:
        point = pictures.pick(self._desk.stage.points, np.array(event.ray_origin), np.array(event.ray_direction))
        if point is None or self._goals.moves:
            return
        tab = self._tab
        if tab.method.value == FSD_PLAN or (tab.method.value == FSD_POINTS and not self._draft.steps):
            raise SagaError(f"FSD works from the instruction; to click things, act by {POLICY}")
        self._edit(self._written().clicked(tab.role.value, point, self._robot.snapshot, tab.motion.value.strip()))
        self._preview(event.client)

    def _can_drop(self) -> bool:
        roles = self._draft.steps[0].roles if self._draft.steps else {}
        return len(roles) > 1 and self._tab.role.value in roles and self._tab.method.value != FSD_PLAN

    def _drop(self, page: ClientHandle) -> None:
        if self._can_drop():
            self._edit(self._draft.without(self._tab.role.value))
            self._preview(page)

    def _look(self, page: ClientHandle) -> None:
        def ended(error: SagaError | None, _: Any) -> None:
            self._tell_end(error, "The arm is up", _HOW)

        self._goals.send(Request(Goal(mode=Goal.LOOK_ONLY), page, self._tell_phase, ended))
        self._plans.hide()
        self.tick()

    def _preview(self, page: ClientHandle) -> None:
        if self._goals.moves:
            return
        self._edit(self._draft)
        fsd, instruction = _FSD[self._tab.method.value], self._tab.instruction.value.strip()
        if fsd == Goal.FSD_PLAN and self._is_stowed():
            raise SagaError("a plan starts where the hand is, so raise the arm to look first")
        if fsd == Goal.FSD_PLAN or (fsd and not self._draft.steps):
            draft, goal = Draft(), Goal(fsd=fsd, instruction=instruction, preview=True)
        else:
            draft = self._written().seen_in(self._robot.snapshot)
            goal = Goal(subtasks=[*map(messages.from_subtask, draft.steps)], preview=True)
        if not (goal.instruction or goal.subtasks):
            raise SagaError("there is no task yet; type an instruction, or click a thing")
        self._show(draft)
        self._send(goal, page, draft)

    def _send(self, goal: Any, page: ClientHandle, draft: Draft, obstacle: SagaError | None = None) -> None:
        """With an `obstacle`, which keeps the task from running, it is only shown."""

        def heard(feedback: Any) -> None:
            self._release()
            if feedback.phase == "grounding":
                self._plans.held_stamp = math.inf
            if feedback.subtask.prompts and (not goal.fsd or feedback.matches):
                subtask, found = messages.to_subtask(feedback.subtask), messages.to_matches(feedback.matches)
                self._show(draft.reached(feedback.subtask_index, subtask, found), feedback.matches)
            self._tell_phase(feedback)
            if feedback.phase == "confirming":
                self._held = feedback
                self._offer_run()

        def ended(error: SagaError | None, matches: Any) -> None:
            phase = request.feedback.phase if request.feedback else "waiting"
            self._release()
            self._plans.held_stamp = math.inf
            if error and not obstacle and phase == "waiting" and error.code in _STILL_WORTH_SEEING:
                dry = Goal(mode=Goal.DRY_RUN, fsd=goal.fsd, instruction=goal.instruction, subtasks=goal.subtasks[:1])
                self._send(dry, page, draft, error)
            elif error and error.code is Code.TIMED_OUT and phase == "confirming":
                self._plans.hide()
                self._say(Tone.QUIET, "The preview has expired", "Things may have moved since. Preview it again.")
            elif obstacle and not error:
                self._show(self._draft, matches)
                self._say(Tone.ALERT, "Shown, but it cannot run", str(obstacle))
            else:
                self._show(self._draft if error else Draft(), matches if phase == "grounding" else ())
                self._tell_end(error, "Done", "So the robot reports; no sensor has confirmed it.")

        request = Request(goal, page, heard, ended)
        self._goals.send(request)
        self._say(*_PHASES["waiting"])

    def _offer_run(self) -> None:
        """Only once what the executive holds is what the page shows."""
        held, request, plans = self._held, self._goals.request, self._plans
        if held is None or request is None or not self._tab.run.disabled:
            return
        stamp, is_plan = to_seconds(held.heatmaps.header.stamp), request.goal.fsd == Goal.FSD_PLAN
        if plans.path_stamp >= stamp if is_plan else plans.heat_stamp == stamp:
            plans.held_stamp = plans.path_stamp if is_plan else stamp
            self._desk.on(self._tab.renew_run().on_click, partial(self._run, held))
            self._tab.run.disabled = False
            advice = (
                "follows the green line." if is_plan else "acts on these heatmaps. If one is wrong, click the thing."
            )
            again = f"Again, because {held.retry}. " if held.retry else ""
            self._say(Tone.GOOD, "Ready to run", f"{again}Run {advice}")

    def _run(self, held: Any, page: ClientHandle) -> None:
        if held is self._held:
            self._release()
            self._goals.confirm(page)
            self.tick()

    def _release(self) -> None:
        self._held, self._tab.run.disabled = None, True

    def _rest(self) -> None:
        """Things have been moved, so their heat is out of date; unless that of the next step has come already."""
        if self._held is None:
            self._plans.hide()

    def _is_stowed(self) -> bool:
        status = self._robot.status
        return status is not None and status.hand.position.z - status.body.position.z < _RAISED_M

    def _tell_phase(self, feedback: Any) -> None:
        self._say(*_PHASES[feedback.phase], feedback.retry or ("Stop, or Esc, halts it." if feedback.goal_id else ""))
        self.tick()

    def _tell_end(self, error: SagaError | None, title: str, text: str) -> None:
        if error is None:
            self._say(Tone.GOOD, title, text)
        elif error.code is Code.CANCELLED:
            self._say(Tone.QUIET, "Stopped", f"{error}.")
        elif error.code is Code.NOT_FOUND:
            self._say(Tone.FAULT, "Not found", f"{error}.{_RAISE * self._is_stowed()}")
        else:
            self._say(Tone.FAULT, error.code.name.replace("_", " ").capitalize(), f"{error}.")
        self.tick()
