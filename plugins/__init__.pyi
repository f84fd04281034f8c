# lazy_loader reads this file, and takes only relative imports.
# ruff: noqa: I001, TID251, TID252
from .base import Array as Array, Mask as Mask, Options as Options
from .browsing import Browsing as Browsing, Describing as Describing, FoundPoint as FoundPoint, Progress as Progress
from .catalogue import Kind as Kind, Quality as Quality, Signal as Signal
from .driver import (
    DeviceConfig as DeviceConfig,
    DeviceError as DeviceError,
    Driver as Driver,
    DryRunning as DryRunning,
    Link as Link,
    OutrankedError as OutrankedError,
    PointConfig as PointConfig,
    Reading as Reading,
    Relinquishing as Relinquishing,
    SitePath as SitePath,
)
from .errors import CoolwardError as CoolwardError
from .hooks import Command as Command, hookimpl as hookimpl
from .loader import Registry as Registry
from .model import (
    Columns as Columns,
    Conditions as Conditions,
    Prediction as Prediction,
    Samples as Samples,
    ThermalModel as ThermalModel,
)
from .plant import Plant as Plant, PlantGroup as PlantGroup, PlantLayout as PlantLayout, PlantState as PlantState
from .policy import Policy as Policy, PolicyContext as PolicyContext
from .site import (
    Crac as Crac,
    Group as Group,
    Knob as Knob,
    Limits as Limits,
    Rack as Rack,
    ServerFans as ServerFans,
    Site as Site,
)
from .snapshot import Setpoints as Setpoints, Snapshot as Snapshot
