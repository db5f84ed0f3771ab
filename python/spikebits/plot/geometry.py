"""Figures of response spaces and of representational similarity."""

from __future__ import annotations

import math
from typing import TYPE_CHECKING, Any

import numpy as np

from ..arguments import Floats
from ..results.geometry import Embedding, RepresentationalSimilarity
from .panels import BLUE, CLASS_COLOURS, GREY, VERMILION, new_axes
from .text import LITERAL, short_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Shapes tell classes apart once the colours repeat.
_MARKERS = "os^D"
_MOST_LOOSE_LEGEND_ROWS = 16


def plot_embedding(space: Embedding, ax: Axes | None = None) -> Axes:
    """Draw what `Embedding.plot` describes."""
    if ax is None:
        ax = _new_3d_axes() if space.coordinates.shape[1] >= 3 else new_axes(6, 4.5)
    shown = 3 if ax.name == "3d" else 2
    points = _first_columns(space.coordinates, shown)
    size = float(np.clip(60 / math.sqrt(len(points)), 2, 6))
    dots: dict[str, Any] = {"linestyle": "", "markersize": size, "markeredgewidth": 0, "alpha": 0.6}
    if space.labels is None or space.centroids is None:
        ax.plot(*points.T, marker="o", color=BLUE, **dots)
    else:
        class_of_point = np.unique(space.labels, return_inverse=True)[1]
        _draw_classes(ax, points, class_of_point, _first_columns(space.centroids, shown), dots)
        _name_classes(ax, space.classes)

    for index, share in enumerate(space.variance_explained[:shown]):
        ax.set(**{f"{'xyz'[index]}label": f"Dimension {index + 1} ({share:.0%} of variance)"})
    # Distances can be read off only if every axis has the same scale.
    ax.set_aspect("equal", adjustable="datalim")
    ax.locator_params(nbins=5)
    if space.non_euclidean >= 0.005:
        ax.set_title(f"{space.non_euclidean:.0%} non-Euclidean", fontsize="medium")
    return ax


def _new_3d_axes() -> Axes:
    import matplotlib.pyplot as plt

    ax: Axes = plt.figure(figsize=(7.5, 5)).add_subplot(projection="3d", computed_zorder=False)
    # Automatic layout overlooks the labels of 3-D axes.
    ax.figure.subplots_adjust(left=0, right=0.75, bottom=0.08, top=0.93)
    return ax


def _first_columns(positions: Floats, count: int) -> Floats:
    return np.pad(positions[:, :count], ((0, 0), (0, max(0, count - positions.shape[1]))))


def _style(index: int) -> dict[str, Any]:
    lap, colour = divmod(index, len(CLASS_COLOURS))
    return {"color": CLASS_COLOURS[colour], "marker": _MARKERS[lap % len(_MARKERS)]}


def _draw_classes(
    ax: Axes, points: Floats, class_of_point: Any, centroids: Floats, dots: dict[str, Any]
) -> None:
    styles = len(CLASS_COLOURS) * len(_MARKERS)
    for index in range(min(len(centroids), styles)):
        ax.plot(*points[class_of_point % styles == index].T, **_style(index), **dots)
        ax.plot(
            *centroids[index::styles].T,
            **_style(index),
            linestyle="",
            markersize=10,
            markeredgecolor="black",
            zorder=3,
        )


def _name_classes(ax: Axes, classes: tuple[Any, ...]) -> None:
    from matplotlib.lines import Line2D

    # Names would be ambiguous once the styles repeat.
    names = short_names(classes) if len(classes) <= len(CLASS_COLOURS) * len(_MARKERS) else []
    keys = [Line2D([], [], linestyle="", **_style(index)) for index in range(len(names))]
    keys.append(Line2D([], [], linestyle="", marker="o", markersize=10, color="k", mfc="none"))
    legend = ax.legend(
        keys,
        ["class"] * len(keys),
        loc="upper left",
        bbox_to_anchor=(1.15 if ax.name == "3d" else 1, 1),
        frameon=False,
        fontsize="small",
        handlelength=1,
        labelspacing=0.5 if len(keys) <= _MOST_LOOSE_LEGEND_ROWS else 0.1,
    )
    # Named afterwards, because a legend drops names that start with an underscore.
    for text, name in zip(legend.get_texts(), [*names, "centroid"], strict=True):
        text.set(text=name, **LITERAL)


def plot_similarity(result: RepresentationalSimilarity, ax: Axes | None = None) -> Axes:
    """Draw what `RepresentationalSimilarity.plot` describes."""
    ax = new_axes(6, 3.5) if ax is None else ax
    if result.permutations:
        span = (result.null.min() - 1e-3, result.null.max() + 1e-3)
        ax.hist(result.null, bins=30, range=span, color=GREY, label="permuted")
    else:
        ax.set_xlim(-1.05, 1.05)
    ax.axvline(result.correlation, color=VERMILION, linewidth=2, label="observed")
    ax.set_xlabel(f"{result.method.capitalize()} correlation")
    ax.set_ylabel("Permutations")
    ax.locator_params(axis="x", nbins=6)
    ax.locator_params(axis="y", integer=True)
    ax.set_title(str(result), fontsize="medium")
    ax.legend(loc="upper left", bbox_to_anchor=(1, 1), frameon=False, fontsize="small")
    return ax
