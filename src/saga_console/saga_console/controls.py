"""The right panel: what is going on, Stop, and the two tabs. It only lays them out."""

from viser import GuiApi, GuiButtonHandle, GuiTabGroupHandle, Icon

from saga_console import markup
from saga_console.markup import Light, Tone
from saga_core.subtasks import ROLES

WIDTH_PX = 330
POLICY, FSD_PLAN, FSD_POINTS = "the policy", "FSD's plan", "FSD's points, then the policy"
NO_TASK = "none"
_GREY = (73, 80, 87)


class Controls:
    def __init__(self, gui: GuiApi) -> None:
        self._robot, self._banner = gui.add_html(""), gui.add_html("")
        self.stop = gui.add_button("Stop", color="red", icon=Icon.HAND_STOP)
        self.escape = gui.add_command("Stop the robot", hotkey="escape")
        self.reset = gui.add_button("Reset the simulator", color=_GREY, icon=Icon.REFRESH, visible=False, order=1000)
        tabs = gui.add_tab_group(order=999)
        self.task, self.teach = TaskTab(gui, tabs), TeachTab(gui, tabs)
        gui.main_panel.dock_right()
        gui.main_panel.set_width(WIDTH_PX)

    def say(self, tone: Tone, title: str, text: str = "") -> None:
        self._banner.content = markup.banner(tone, title, text[:1].upper() + text[1:])

    def show_robot(self, light: Light) -> None:
        self._robot.content = markup.lights([light])


class TaskTab:
    def __init__(self, gui: GuiApi, tabs: GuiTabGroupHandle) -> None:
        self._gui = gui
        with tabs.add_tab("Task", Icon.TARGET):
            self.look = gui.add_button("Raise the arm to look", color=_GREY, icon=Icon.EYE)
            self.form = gui.add_form(None)
            with self.form:
                self.instruction = gui.add_text("Instruction", "", hint="Such as: put the mug in the basket")
                self.tuned = gui.add_dropdown("or tuned task", [NO_TASK], visible=False)
                self.method = gui.add_dropdown("Act by", [POLICY, FSD_PLAN, FSD_POINTS], visible=False)
                self.role = gui.add_dropdown("A click marks", list(ROLES), hint="Click a thing in the 3D view")
                self.motion = gui.add_text(
                    "Motion", "", hint="Only where the roles leave it open, such as: to the left"
                )
            self.preview = gui.add_button("Preview", icon=Icon.FLAME)
            self._slot = gui.add_folder(None)
            self.roles = gui.add_html("")
            self.drop = gui.add_button("", color=_GREY, icon=Icon.X, visible=False)
            self.clear = gui.add_button("Clear", color=_GREY, icon=Icon.ERASER)
        self.run = self._new_run()

    def fill(self, **values: str) -> None:
        """Set fields, by name."""
        for name, value in values.items():
            getattr(self, name).value = value

    def renew_run(self) -> GuiButtonHandle:
        """Each preview has a button of its own, so that a late press cannot run a later one."""
        self.run.remove()
        self.run = self._new_run()
        return self.run

    def _new_run(self) -> GuiButtonHandle:
        with self._slot:
            return self._gui.add_button("Run", color="green", icon=Icon.PLAYER_PLAY, disabled=True)


class TeachTab:
    def __init__(self, gui: GuiApi, tabs: GuiTabGroupHandle) -> None:
        with tabs.add_tab("Teach", Icon.HAND_MOVE):
            self.name = gui.add_text("Task name", "my task")
            self.tally = gui.add_html("")
            self.between = gui.add_folder(None)
            with self.between:
                self.record = gui.add_button("Record a demonstration", icon=Icon.PLAYER_RECORD)
                self.undo = gui.add_button("Discard the last one", color=_GREY, icon=Icon.TRASH, disabled=True)
                self.tune = gui.add_button("Tune", color="green", icon=Icon.ADJUSTMENTS)
            self.during = gui.add_folder(None, visible=False)
            with self.during:
                self.gripper = gui.add_button("Close the gripper", icon=Icon.HAND_GRAB)
                self.down = gui.add_button("Point the hand down", color=_GREY, icon=Icon.ARROW_DOWN)
                self.save = gui.add_button("Finish and save", color="green", icon=Icon.CHECK)
            self.progress = gui.add_html("")
