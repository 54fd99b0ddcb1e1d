"""Heatwalk itself, through its Python package."""

import heatwalk

from peers import COMPONENTS, Answer, Floats, Task


def run(points: Floats, task: Task) -> Answer:
    """Embeds the points under the default kernel."""
    return Answer(heatwalk.DiffusionMap(n_components=COMPONENTS).fit_transform(points))
