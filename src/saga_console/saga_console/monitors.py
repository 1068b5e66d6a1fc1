"""The left panel: what the robots see and think, and how the nodes are. A section appears with its first news."""

from collections.abc import Iterable, Sequence
from contextlib import nullcontext

import numpy as np
from viser import GuiApi, Icon

from saga_console import markup, pictures
from saga_console.markup import Light
from saga_core.arrays import Array

WIDTH_PX, WIDE_PX, MARGIN_PX = 330, 610, 16
_BLANK = np.zeros((1, 1, 3), np.uint8)


class Section:
    """A heading, a picture and some HTML."""

    def __init__(self, gui: GuiApi, title: str) -> None:
        self.folder = gui.add_folder(title, visible=False)
        with self.folder:
            self._picture = gui.add_image(_BLANK, format="jpeg", jpeg_quality=80, visible=False)
            self._words = gui.add_html("")

    def show(self, picture: Array | None = None, html: str | None = None) -> None:
        """What is not given stays."""
        if picture is not None:
            self._picture.image, self._picture.visible = picture, True
        if html is not None:
            self._words.content = html
        self.folder.visible = True

    def lack(self, reason: str) -> None:
        """An old picture must not pass for a live one."""
        self._picture.visible = False
        self.show(html=markup.note(reason))

    def hide(self) -> None:
        self.folder.visible = False


class Monitors:
    """Beside a 3D view they share one narrow panel. Without one, the cameras have it and the rest the main panel."""

    def __init__(self, gui: GuiApi, beside_stage: bool) -> None:
        panel = gui.add_panel()
        with panel.add_tab("Robot", Icon.EYE) as tab:
            self.cameras = Section(gui, "Cameras")
        with tab if beside_stage else nullcontext():
            self.heat, self.fsd, self.icub, self.health = (
                Section(gui, title) for title in ("Heatmaps", "FSD", "iCub's last observation", "Nodes")
            )
        with self.icub.folder:
            self.imitate = gui.add_button("Do the same", icon=Icon.COPY, visible=False)
        if beside_stage:
            panel.dock_left()
            panel.set_width(WIDTH_PX)
        else:
            panel.float(x=MARGIN_PX, y=MARGIN_PX, width=WIDE_PX)
            gui.main_panel.float(x=WIDE_PX + 2 * MARGIN_PX, y=MARGIN_PX, width=WIDE_PX)

    def show_cameras(self, views: Sequence[Array], caption: str) -> None:
        self.cameras.show(pictures.mosaic(views), markup.note(caption))

    def show_health(self, lights: Iterable[Light]) -> None:
        self.health.show(html=markup.lights(lights))
