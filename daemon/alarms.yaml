# Every alarm: what happened, what the daemon did, and what to do. `acts` marks an action that shadow mode leaves out.
fire:
  severity: critical
  happened: The fire interlock is on.
  did: It stopped all writes.
  to_do: Follow the site's fire procedure. Control returns when the interlock clears.
leak:
  severity: critical
  happened: A leak alarm is on.
  acts: It stopped warming, and leaves stopped units alone.
  to_do: Find the leak. Control returns when the alarm clears.
hot:
  severity: warning
  happened: "{rack} is at {inlet_c:.1f} °C, and its redline is {redline_c:g} °C."
  acts: It is adding cooling on every unit that it can reach and may write.
  to_do: Check that rack's airflow and load if this lasts or returns.
emergency:
  severity: critical
  happened: "Emergency: {rack} is at {inlet_c:.1f} °C, and its redline is {redline_c:g} °C."
  acts: It is sending full cooling to every unit that it can reach and may write.
  to_do: "Go to the hall: check the units, the chilled water and that rack."
blind:
  severity: critical
  happened: "{unread} of {racks} racks have no good inlet reading."
  acts: It is sending the fallback to every unit that it can reach and may write.
  to_do: See in `coolward status` that each unit shows it. `coolward check` names the bad points.
sensor-lost:
  severity: warning
  happened: "Missing, stuck or implausible: {sensors}."
  did: It assumes that they are warm, and warms nothing while a rack has no good sensor.
  to_do: Check those sensors and their batteries.
override:
  severity: warning
  happened: A setpoint of {subject} was changed at its panel or by the BMS.
  did: It no longer steers that unit, and will only cool it in an emergency.
  to_do: Run `coolward resume {subject}` to give the unit back to coolward.
unit-stopped:
  severity: warning
  happened: "{subject} is not running."
  acts: It makes the other units fall back when one stops.
  to_do: Check the unit, unless it is on standby.
not-following:
  severity: critical
  happened: "{subject} does not follow its setpoint."
  acts: It sent more cooling to the other units.
  to_do: Check its chilled water or compressors, and that it accepts remote control.
unit-alarm:
  severity: warning
  happened: "{subject} reports an alarm of its own."
  did: It goes on watching the inlets.
  to_do: Read the alarm at the unit's panel.
not-applied:
  severity: warning
  happened: "A write was not applied to the {kind} setpoint of {subject}: {why}."
  did: It goes on from the live value, and tries again.
  to_do: Check that the unit accepts remote writes, and the point's address and resolution.
setpoint-unread:
  severity: warning
  happened: The {kind} setpoint of {subject} has no good reading.
  did: It warms nothing on that setpoint, and cools only from a value that it wrote itself.
  to_do: Run `coolward check` to see what the point gives.
device-unreachable:
  severity: warning
  happened: "{subject} is out of reach: {why}."
  did: It tries again on every poll, and does not count the old readings as cool.
  to_do: Check the device and its network.
policy-failed:
  severity: warning
  happened: "The policy {subject} failed: {why}."
  did: trim-respond has taken over.
  to_do: Mend it, then run `coolward policy {subject}`.
disk:
  severity: warning
  happened: "The record of held units cannot be saved: {why}."
  did: It warms no unit that is not on record. Cooling goes on.
  to_do: Free space in the state folder.
still-held:
  severity: critical
  happened: "Not handed back: {units}."
  did: It keeps them on record.
  to_do: Run `coolward release`, or set the units at their panels.
orders-lost:
  severity: warning
  happened: The stored holds and overrides cannot be read.
  did: It started without them.
  to_do: Repeat any hold that is still needed, or run `coolward resume`.
handed-back:
  severity: warning
  happened: An operator switched to shadow mode, though the site file says control.
  did: It writes nothing, also after a restart.
  to_do: Run `coolward mode control` when the hall is ready.
reload-failed:
  severity: warning
  happened: "The site file was not reloaded. {why}"
  did: It goes on with the old one.
  to_do: Mend the file, and reload again.
