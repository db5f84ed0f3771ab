"""Information over a grid of q and k, as a heat map or in three dimensions."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from ..arguments import Floats
from ..results import MetricInformation
from .cost_axis import K_LABEL, CostAxis, cost_name, q_label
from .estimate import headline
from .panels import VERMILION, size_in_points
from .text import name_ticks

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_COLOURS = "viridis"
_CHANCE_COLOUR = "0.8"
_PEAK: dict[str, Any] = {"color": VERMILION, "mec": "white", "ms": 7, "label": "peak"}
_POINTS_PER_NAME = 13
# Below this range, in bits, the full scale of colours would make noise look like structure.
_SMALLEST_SCALE = 0.1


@dataclass(frozen=True)
class _Grid:
    """A result's surface with k down the rows and q along them, distinct and ascending."""

    q: Floats
    k: Floats
    bits: Floats
    by_chance: NDArray[np.bool_]
    peak: tuple[int, int]

    @classmethod
    def of(cls, result: MetricInformation, q: Floats, k: Floats) -> _Grid:
        (qs, columns), (ks, rows) = (np.unique(costs, return_index=True) for costs in (q, k))
        cells = np.ix_(columns, rows)
        by_chance = result.raw_curve <= result.chance_band[1]
        column, row = result.best_index
        peak = int(ks.searchsorted(k[row])), int(qs.searchsorted(q[column]))
        return cls(qs, ks, result.curve[cells].T, by_chance[cells].T, peak)

    @property
    def scale(self) -> dict[str, Any]:
        return {"cmap": _COLOURS, "vmin": 0, "vmax": max(self.bits.max(), _SMALLEST_SCALE)}


def draw_surface(result: MetricInformation, q: Floats, k: Floats, ax: Axes) -> None:
    """Draw the corrected information, in three dimensions if `ax` has them."""
    draw = _draw_relief if ax.name == "3d" else _draw_heat_map
    draw(result, _Grid.of(result, q, k), ax)
    ax.set_title(headline(result), fontsize="medium")


def _draw_heat_map(result: MetricInformation, grid: _Grid, ax: Axes) -> None:
    from matplotlib.patches import Rectangle

    axis = CostAxis(grid.q, result.metric)
    axis.apply(ax)
    x, rows = axis.position(grid.q), np.arange(len(grid.k))
    x_edges, y_edges = _edges(x, ax), np.arange(len(rows) + 1) - 0.5
    mesh = ax.pcolormesh(x_edges, y_edges, grid.bits, rasterized=True, **grid.scale)
    bar = ax.inset_axes((1.03, 0, 0.035, 1))
    extend = "min" if grid.bits.min() < 0 else "neither"
    ax.figure.colorbar(mesh, cax=bar, extend=extend, label="Information (bits)")
    bar.tick_params(labelsize="small")

    ax.plot(x[grid.peak[1]], grid.peak[0], "D", zorder=5, **_PEAK)
    if result.q_range is not None and result.k_range is not None:
        left, right = x_edges[grid.q.searchsorted(result.q_range) + np.array([0, 1])]
        bottom, top = y_edges[grid.k.searchsorted(result.k_range) + np.array([0, 1])]
        box = Rectangle((left, bottom), right - left, top - bottom, label="range of best q and k")
        box.set(fill=False, edgecolor=VERMILION, linewidth=1.8, clip_on=False, zorder=4)
        ax.add_patch(box)
    if grid.by_chance.any():
        row, column = np.nonzero(grid.by_chance)
        ax.plot(x[column], row, "x", color=_CHANCE_COLOUR, ms=3.5, label="within chance")

    most = max(2, int(size_in_points(ax)[1] / _POINTS_PER_NAME))
    name_ticks(ax.yaxis, rows.tolist(), [cost_name(k) for k in grid.k], most)
    ax.set(xlim=x_edges[[0, -1]], ylim=y_edges[[0, -1]], ylabel=K_LABEL)
    _legend_below(ax, points=34)


def _edges(x: Floats, ax: Axes) -> Floats:
    """Return the borders of cells around `x`, halfway between them as drawn."""
    scale = ax.xaxis.get_transform()
    drawn = scale.transform(x)
    padded = np.pad(drawn, 1, mode="reflect", reflect_type="odd")
    return np.asarray(scale.inverted().transform((padded[1:] + padded[:-1]) / 2))


def _draw_relief(result: MetricInformation, grid: _Grid, ax: Any) -> None:
    # Three-dimensional axes have no logarithmic scale, so the costs stand at equal steps.
    x, y = np.meshgrid(np.arange(len(grid.q)), np.arange(len(grid.k)))
    ax.computed_zorder = False
    ax.plot_surface(
        x, y, grid.bits, rstride=1, cstride=1, edgecolor="0.25", linewidth=0.25, **grid.scale
    )
    ax.plot([x[grid.peak]], [y[grid.peak]], [grid.bits[grid.peak]], "D", zorder=5, **_PEAK)
    for axis, costs in ((ax.xaxis, grid.q), (ax.yaxis, grid.k)):
        step = math.ceil(len(costs) / 5)
        axis.set_ticks(range(0, len(costs), step), [cost_name(cost) for cost in costs[::step]])
    ax.set(xlabel=q_label(result.metric), ylabel=K_LABEL, zlabel="Information (bits)")
    ax.set_zlim(min(grid.bits.min(), 0), grid.scale["vmax"])
    ax.tick_params(labelsize="small")
    ax.view_init(elev=28, azim=-125)
    ax.set_box_aspect(None, zoom=0.88)


def _legend_below(ax: Axes, points: float) -> None:
    from matplotlib.transforms import ScaledTranslation

    below = ax.transAxes + ScaledTranslation(0, -points / 72, ax.figure.dpi_scale_trans)
    ax.legend(
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=below,
        ncols=3,
        fontsize="small",
        frameon=False,
        columnspacing=1,
        handlelength=1.2,
        handletextpad=0.4,
        borderaxespad=0,
    )
