"""What the daemon offers, registered as any plugin is."""

from coolward.plugins import Command, hookimpl

_HERE = "coolward.daemon.commands"


@hookimpl
def coolward_commands() -> dict[str, Command]:
    return {
        "run": Command("Run the daemon on a site, or as a dry run on a simulated room", f"{_HERE}.run"),
        "discover": Command("List the points of a device or an export as a point list", f"{_HERE}.discover"),
        "check": Command("Validate a site file and read every point once; never writes", f"{_HERE}.check"),
        "release": Command("Hand every held unit back, and confirm each", f"{_HERE}.release"),
        "status": Command("Show what the running daemon is doing", f"{_HERE}.status"),
        "policy": Command("Swap the running daemon's policy", f"{_HERE}.steer:Policy"),
        "mode": Command("Switch the running daemon to shadow or control mode", f"{_HERE}.steer:Mode"),
        "hold": Command("Hand a unit back, and keep the running daemon off it", f"{_HERE}.steer:Hold"),
        "resume": Command("End a hold or a panel override", f"{_HERE}.steer:Resume"),
        "mute": Command("Set a sensor aside", f"{_HERE}.steer:Mute"),
        "unmute": Command("Believe a sensor again", f"{_HERE}.steer:Unmute"),
        "test-alarm": Command("Send a test alarm to each of the site's destinations", f"{_HERE}.test_alarm"),
        "token": Command("Make, list or revoke a token for the page and the API", f"{_HERE}.token"),
        "reload": Command("Make the running daemon read its site file again", f"{_HERE}.steer:Reload"),
        "learn": Command("Learn the hall by small guarded moves", f"{_HERE}.learn"),
        "what-if": Command("Estimate the loss of each unit, and the room for more load", f"{_HERE}.what_if"),
        "report": Command("Report the saving from history or a BMS trend export", f"{_HERE}.report"),
        "export": Command("Write history as CSV", f"{_HERE}.export"),
        "backup": Command("Save all that a replacement gateway needs in one file", f"{_HERE}.backup:Backup"),
        "restore": Command("Put a backup's site file and state in place", f"{_HERE}.backup:Restore"),
        "plugins": Command("List the installed plugins, with their options", f"{_HERE}.plugins"),
        "sample": Command("Print the systemd unit, a sample site or the alert rules", f"{_HERE}.sample"),
    }
