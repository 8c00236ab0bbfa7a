"""Leads the board round the picture for an engineer who cannot see the picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from biostation.calibration.sensors.camera.board import Board, View
from biostation.calibration.sensors.camera.lens import PLACES, fit_lens, fit_pair
from biostation.calibration.sensors.procedure import Bench, Fit, Procedure, Source, Step
from biostation.core.errors import InputError
from biostation.core.files.images import IMAGE_SUFFIXES, read_image
from biostation.core.samples import Image

SECOND = "second"  # the label of the other camera's files
PATIENCE_S = 45
STEADY_SHARE = 0.001  # of the picture's width, from one frame to the next
MIDDLE = (0.4, 0.6)  # the board's centre cannot come near the picture's edge
TILT_DEG = 25
EDGES = {"left": (0, TILT_DEG), "top": (-TILT_DEG, 0), "right": (0, -TILT_DEG), "bottom": (TILT_DEG, 0)}
ROUND_THE_PICTURE = (0, 1, 2, 5, 8, 7, 6, 3)  # of PLACES


@dataclass(frozen=True)
class ShowBoard(Step):
    board: Board
    place: int  # of PLACES
    tilt_deg: tuple[float, float]  # about the picture's x and y
    to_second: bool = False


@dataclass(frozen=True)
class CameraProcedure(Procedure):
    kind = "camera"
    board: Board = field(default_factory=Board)
    second: Bench | None = None  # another camera, to be registered to this one

    def live(self, bench: Bench) -> Fit:
        bench.tell("You need the board that `biostation calibrate target camera FILE` writes, printed and kept flat.")
        firsts, seconds = [], []
        for step in self._steps():
            firsts.append(self._steady_view(bench, step))
            if not any(firsts):
                break  # it is the wrong board or the wrong camera
            if self.second:
                again = replace(step, prompt="Keep it there.", seconds=3, to_second=True, confirm=False)
                seconds.append(firsts[-1] and self._steady_view(self.second, again))
        if seconds:
            return fit_pair(self.board, firsts, seconds)
        return fit_lens(self.board, [view for view in firsts if view])

    def from_files(self, sources: Sequence[Source]) -> Fit:
        firsts = list(self._views([source for source in sources if source.label != SECOND]))
        seconds = list(self._views([source for source in sources if source.label == SECOND]))
        if not seconds:
            return fit_lens(self.board, [view for view in firsts if view])
        if len(firsts) != len(seconds):
            cause = f"One camera has {len(firsts)} pictures and the other {len(seconds)}"
            raise InputError(cause, "Give pairs that were taken at the same moment, named in the same order.")
        return fit_pair(self.board, firsts, seconds)

    def _views(self, sources: Sequence[Source]) -> Iterator[View | None]:
        for source in sources:
            yield from map(self.board.find, source.samples(Image, read_image, IMAGE_SUFFIXES))

    def _steps(self) -> Iterator[ShowBoard]:
        places = [PLACES.index("middle")] * len(EDGES) + list(ROUND_THE_PICTURE)
        for number, place in enumerate(places):
            edge = list(EDGES)[number % len(EDGES)]
            prompt = (
                f"({number + 1} of {len(places)}) Hold the board at the picture's {PLACES[place]}, "
                f"with its {edge} edge tilted away. It should be about a third as wide as the picture."
            )
            # A new place shows when it is reached. A new tilt in the same place does not.
            yield ShowBoard(prompt, PATIENCE_S, self.board, place, EDGES[edge], confirm=number < len(EDGES))

    def _steady_view(self, bench: Bench, step: ShowBoard) -> View | None:
        last = None
        for frame in bench.watch(step):
            view = self.board.find(frame)
            if view is None:
                bench.tell("The whole board is not in view.")
            elif not step.to_second and (place := _place_of(view)) != step.place:
                bench.tell(f"The board is at the picture's {PLACES[place]}; move it to the {PLACES[step.place]}.")
            elif last and view.distance_px(last) < STEADY_SHARE * view.size_px[0]:
                return view
            last = view
        return None


def _place_of(view: View) -> int:
    column, row = np.digitize(view.centre, MIDDLE)
    return int(3 * row + column)
