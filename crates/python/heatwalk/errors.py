"""What Heatwalk raises. Each message gives the value, the limit and the way out.

A file or folder that the system refuses raises the usual subclass of `OSError`.
"""


class HeatwalkError(Exception):
    """The base of all the others."""


class OptionError(HeatwalkError, ValueError):
    """An option is invalid, conflicts with another, or asks more than the data has."""


class InputError(HeatwalkError, ValueError):
    """The data has the wrong shape, or holds a value that cannot be used."""


class FormatError(InputError):
    """A data file or a model file cannot be understood."""


class GraphError(HeatwalkError, ValueError):
    """The kernel does not suit the data: its graph falls apart, or links everything."""


class ConvergenceError(HeatwalkError, RuntimeError):
    """A solver did not reach its tolerance."""


class ResourceError(HeatwalkError, MemoryError):
    """The job needs more memory, disk or operations than it may take."""


class InternalError(HeatwalkError, RuntimeError):
    """Heatwalk has a bug."""


class HeatwalkWarning(UserWarning):
    """Something was done about awkward data, or a result means less than it seems to."""
