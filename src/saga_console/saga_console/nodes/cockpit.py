"""The parts of the console that concern Spot, and the buttons that belong to neither tab."""

from typing import Any

from std_msgs.msg import String
from std_srvs.srv import Trigger

from saga_console.markup import Tone
from saga_console.nodes.desk import Desk
from saga_console.nodes.goals import Goals
from saga_console.nodes.icub_view import ICubView
from saga_console.nodes.plan_view import PlanView
from saga_console.nodes.robot_view import RobotView
from saga_console.nodes.tasking import Tasking
from saga_console.nodes.teaching import Teaching
from saga_ros import names
from saga_ros.nodes import qos


class Cockpit:
    def __init__(self, desk: Desk, icub: ICubView) -> None:
        self._desk, controls = desk, desk.controls
        self.goals, self._robot = Goals(desk), RobotView(desk)
        self._tasking = tasking = Tasking(desk, self.goals, self._robot, PlanView(desk, self._robot))
        self._teaching = Teaching(desk, self.goals, self._robot, lambda name: tasking.begin(tuned=name))
        self._simulator = desk.node.create_client(Trigger, names.RESET_SCENE)
        desk.node.create_subscription(String, names.SUGGESTION, self._suggest, qos.LATCHED)
        desk.on(controls.stop.on_click, lambda _: self._stop())
        desk.on(controls.escape.on_trigger, lambda _: self._stop())
        desk.on(controls.reset.on_click, lambda _: self._reset())
        desk.on(desk.monitors.imitate.on_click, lambda _: tasking.imitate(icub.use))

    def open(self) -> None:
        self._robot.open()

    def tick(self) -> None:
        self.goals.check()
        for part in (self._robot, self._tasking, self._teaching):
            part.tick()
        reset = self._desk.controls.reset
        reset.visible, reset.disabled = self._simulator.service_is_ready(), self.goals.moves

    def close(self) -> None:
        self._robot.close()

    def shut_down(self) -> None:
        self.goals.close()
        self._teaching.close()

    def _stop(self) -> None:
        if self.goals.request is None:
            self._desk.controls.say(Tone.QUIET, "Stopped", "Any task has been told to end, whoever sent it.")
        self.goals.stop()

    def _reset(self) -> None:
        if not self.goals.moves:
            self._tasking.forget()
            self.goals.paused = True
            self._simulator.call_async(Trigger.Request()).add_done_callback(self._resume)
            self.tick()

    def _resume(self, _: Any) -> None:
        self.goals.paused = False
        self._desk.controls.say(Tone.QUIET, "The scene is as it began", "The arm is stowed again.")
        self.tick()

    def _suggest(self, suggestion: Any) -> None:
        tab, request = self._desk.controls.task, self.goals.request
        if not (tab.instruction.value or (request and request.goal.preview)):
            tab.fill(instruction=suggestion.data)
