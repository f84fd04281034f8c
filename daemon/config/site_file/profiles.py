"""Device profiles: a make's points as data, which a unit, a rack or a single point takes by name."""

from pathlib import Path

from coolward.daemon.config.site_file.devices import Devices
from coolward.daemon.config.site_file.document import Block
from coolward.daemon.config.site_file.keys import CRAC_POINTS, CracKeys, ProfileKeys, RackKeys
from coolward.daemon.config.site_file.problems import Problems, keys_of
from coolward.plugins import CoolwardError, Kind, Registry
from coolward.plugins.loader import choices


class Profiles:
    def __init__(self, devices: Devices, registry: Registry, problems: Problems) -> None:
        self._devices = devices
        self._registry = registry
        self._problems = problems
        self._read: dict[str, Block | None] = {}

    def fill_owner(self, block: Block, is_rack: bool, where: str) -> Block | None:
        """A rack or a unit. A setpoint or a heartbeat is taken only if the site file has its key too."""
        points = self._points(block, where)
        if points is None:
            return None
        filled = Block(block.place, block)
        for key in points.keys() & keys_of(RackKeys if is_rack else CracKeys):
            written = isinstance(CRAC_POINTS.get(key), Kind) or key == "heartbeat"
            useless = key == "humidity" and block.get("return", points.get("return")) is None  # no dew point
            self._fill(filled, key, points[key], wanted=is_rack or not (written or useless))
        if is_rack and "inlet" in points:
            filled.setdefault("inlets", [points["inlet"]])
        return filled

    def fill_point(self, block: Block, role: str, where: str) -> Block | None:
        """Takes the profile's point that `point:` names, or else the one named for its role."""
        points = self._points(block, where)
        if points is None:
            return None
        name = str(block.get("point", role))
        if name not in points:
            complaint = f"the profile {block['profile']} has no point '{name}'. Name one under `point:`."
            self._problems.add(block.at("point"), where, f"{complaint} {choices(name, points)}")
            return None
        return block.without("profile", "point").over(points[name])

    @staticmethod
    def _fill(block: Block, key: str, point: Block, *, wanted: bool) -> None:
        typed = block.get(key)
        if key not in block and wanted:
            block[key] = point
        elif isinstance(typed, Block) and not typed.keys() & {"device", "profile"}:
            block[key] = typed.over(point)

    def _points(self, block: Block, where: str) -> Block | None:
        name = str(block["profile"])
        try:
            if name not in self._read:
                self._read[name] = self._load(name)
        except CoolwardError as error:
            self._problems.add(block.at("profile"), where, str(error))
            return None
        profile, device = self._read[name], self._devices.named_by(block, where)
        if profile is None or device is None:
            return None
        if profile["driver"] != self._devices.driver_name(device):
            complaint = f"the profile {name} is for {profile['driver']}, and {device} is not. Name another device."
            self._problems.add(block.at("profile"), where, complaint)
            return None
        if "device" in profile:
            self._devices.add_defaults(device, profile["device"])
        points: Block = profile["points"]
        return points

    def _load(self, name: str) -> Block | None:
        if name.lower().endswith((".yaml", ".yml")):
            path = self._problems.path.parent / Path(name).expanduser()
            self._problems.named.add(Path(name))
        else:
            path = self._registry.find("profiles", name)
        profile = self._problems.read(path)
        return profile if self._problems.validate(ProfileKeys, profile, "") else None
