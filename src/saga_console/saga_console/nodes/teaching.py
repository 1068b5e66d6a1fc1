"""The Teach tab: demonstrations by dragging the hand, and a task tuned on them."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from saga_interfaces.msg import ActionChunk
from viser import ClientHandle

from saga_console import markup
from saga_console.guiding import Guide
from saga_console.handles import Handles
from saga_console.lessons import Lesson
from saga_console.markup import Tone
from saga_console.nodes.desk import Desk
from saga_console.nodes.goals import Goals, Request
from saga_console.nodes.recording import Recording
from saga_console.nodes.robot_view import RobotView
from saga_console.tuner import Tuner
from saga_core.episodes import ROBOT, SIMULATION
from saga_core.errors import Code, SagaError
from saga_executive.clients.tasks import Goal
from saga_executive.nodes.peers import unproven
from saga_executive.outputs import unused_path
from saga_ros import names
from saga_ros.nodes import messages, qos
from saga_workflows.dataset.takes import Take

WANTED = 10
MAX_SEC = 600.0


@dataclass(eq=False)
class _Demonstration:
    """It has handles once its first images have been taken, and until it is finished."""

    page: ClientHandle
    goal_id: str
    lesson: Lesson
    guide: Guide
    recording: Recording
    handles: Handles | None = None
    finishing: bool = False


class Teaching:
    """`on_tuned` is called with the name of a new task's file."""

    def __init__(self, desk: Desk, goals: Goals, robot: RobotView, on_tuned: Callable[[str], None]) -> None:
        self._desk, self._goals, self._robot, self._on_tuned = desk, goals, robot, on_tuned
        self._say, tab = desk.controls.say, desk.controls.teach
        self._tab, self._saved = tab, list[Path]()
        self._now: _Demonstration | None = None
        self._tuner: Tuner | None = None
        self._chunks = desk.node.create_publisher(ActionChunk, names.CHUNKS, qos.NEWEST)
        robot.on_status = self._step
        desk.on(tab.record.on_click, self._record)
        desk.on(tab.name.on_update, lambda _: self.tick())
        for button, handler in ((tab.gripper, self._grip), (tab.down, self._point_down), (tab.save, self._finish)):
            desk.on(button.on_click, partial(self._steer, handler))
        desk.on(tab.undo.on_click, lambda _: self._undo())
        desk.on(tab.tune.on_click, lambda _: self._tune())

    def tick(self) -> None:
        tab, now, count = self._tab, self._now, 0
        try:
            lesson = self._lesson()
            tab.tally.content = markup.tally(count := lesson.count(), WANTED, str(lesson.folder))
        except (SagaError, OSError) as error:
            tab.tally.content = markup.note(str(error))
        tab.during.visible, tab.between.visible = bool(now and now.handles), not (now and now.handles)
        tab.name.disabled = self._goals.moves
        tab.record.disabled = self._goals.moves or not self._desk.params.has_robot
        tab.undo.disabled = self._goals.moves or bool(self._tuner) or not count or self._last() is None
        tab.tune.disabled = self._goals.moves or bool(self._tuner) or not count
        tab.gripper.label = f"{'Open' if now and now.guide.gripper_closed else 'Close'} the gripper"

    def close(self) -> None:
        if self._tuner:
            self._tuner.close()

    def _lesson(self) -> Lesson:
        return Lesson.named(self._desk.folder, self._tab.name.value)

    def _last(self) -> Path | None:
        """Only what this console has recorded may be discarded."""
        folder = self._lesson().folder
        return next((path for path in reversed(self._saved) if path.parent == folder), None)

    def _record(self, page: ClientHandle) -> None:
        lesson = self._lesson()
        self._robot.state()  # Refuses while the driver is silent.
        if not (self._robot.status.accepts_simulation_only or self._robot.status.unavailable.code):
            raise unproven("dragging the hand")
        lesson.folder.mkdir(parents=True, exist_ok=True)
        goal = Goal(mode=Goal.GUIDE, timeout_sec=MAX_SEC)
        self._goals.send(Request(goal, page, partial(self._hear, page, lesson), self._end))
        self._robot.on_rest()
        self._say(Tone.ALERT, "Raising the arm", "A demonstration begins with a look at the scene.")
        self.tick()

    def _hear(self, page: ClientHandle, lesson: Lesson, feedback: Any) -> None:
        if feedback.phase == "acting":
            state, status = self._robot.state(), self._robot.status
            take = Take(lesson.folder.name, lesson.subtask, SIMULATION if status.simulated else ROBOT)
            recording = Recording(self._desk.node, take, state)
            self._now = _Demonstration(page, feedback.goal_id, lesson, Guide.at(state, status.holding), recording)
            self._say(Tone.BUSY, "Taking the first pictures", "Every camera must send colour and depth.")

    def _step(self, status: Any) -> None:
        if (now := self._now) is None:
            return
        state = messages.to_state(status)
        chunk = now.guide.chunk(now.goal_id, state)
        self._chunks.publish(messages.from_chunk(chunk, status.header.frame_id, simulation_only=True))
        now.recording.add(state)
        if now.finishing and now.recording.is_at_rest:
            self._goals.give_up("the demonstration is over")
            self._saved.append(now.lesson.add(now.recording.take.episode()))
            advice = "Press Tune." if now.lesson.count() >= WANTED else "Set the scene up anew, and record the next."
            self._say(Tone.GOOD, f"Demonstration {now.lesson.count()} saved", advice)
            self.tick()
        elif now.recording.has_begun and not (now.handles or now.finishing):
            now.handles = Handles(now.page, now.guide, self._desk.post)
            how = "Arrows shift the hand, rings turn it, and the body's handle walks. Pauses are cut out."
            self._say(Tone.ALERT, "Recording: drag the hand", how)
            self.tick()

    def _steer(self, handler: Callable[[_Demonstration, Handles], None], page: ClientHandle) -> None:
        if (now := self._now) and now.handles and page is now.page:
            handler(now, now.handles)
            self.tick()

    def _grip(self, now: _Demonstration, _: Handles) -> None:
        now.guide.gripper_closed = not now.guide.gripper_closed

    def _point_down(self, now: _Demonstration, handles: Handles) -> None:
        now.guide.point_down()
        handles.show()

    def _finish(self, now: _Demonstration, handles: Handles) -> None:
        handles.remove()
        now.handles, now.finishing = None, True
        now.recording.expect_motion(self._robot.state())
        self._say(Tone.ALERT, "Finishing", "It is saved once the robot has come to rest.")

    def _end(self, error: SagaError | None, _: Any) -> None:
        now, self._now = self._now, None
        if now:
            now.recording.feed.close()
            if now.handles:
                now.handles.remove()
        if error:
            self._say(Tone.QUIET if error.code is Code.CANCELLED else Tone.FAULT, "Stopped, and not saved", f"{error}.")
        self.tick()

    def _undo(self) -> None:
        if not self._tuner and (path := self._last()):
            self._saved.remove(path)
            kept = path.rename(unused_path(path.with_suffix(".discarded")))
            self._say(Tone.QUIET, "Discarded", f"Its file is now {kept.name}, which tuning leaves out.")
        self.tick()

    def _tune(self) -> None:
        if self._tuner is None:
            lesson, post = self._lesson(), self._desk.post
            out = unused_path(lesson.task)
            self._tuner = Tuner(
                lesson.folder,
                out,
                self._desk.params.checkpoint,
                lambda line: post(partial(self._show_progress, line)),
                lambda success, line: post(partial(self._tuned, out, success, line)),
            )
            self._show_progress("loading the models")
            self._say(Tone.BUSY, "Tuning", "It goes on if you close the page.")
            self.tick()

    def _show_progress(self, line: str, title: str = "Tuning") -> None:
        self._tab.progress.content = markup.note(line, title)

    def _tuned(self, out: Path, success: bool, line: str) -> None:
        self._tuner = None
        self._show_progress(line, "Tuned" if success else "Tuning failed")
        self.tick()
        if self._goals.request:
            return
        if success:
            self._on_tuned(out.name)
            self._say(Tone.GOOD, "Tuned", f"The Task tab now holds {out.name}. Preview it there.")
        else:
            self._say(Tone.FAULT, "Tuning failed", line)
